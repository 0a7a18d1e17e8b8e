/* A config file in a folder of its own, and the settings that it makes. */
#pragma once

#include "checks.h"
#include "config/config.h"

#include <unistd.h>

struct fixture {
    char *folder, *path;
    errand_config *config;
    struct settings *settings;
};

static inline int set_up(void **state) {
    struct fixture *f = *state = g_new0(struct fixture, 1);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    f->folder = realpath(folder, NULL);
    f->path = g_build_filename(f->folder, "errand.yaml", NULL);
    return 0;
}

static inline int tear_down(void **state) {
    struct fixture *f = *state;
    settings_destroy(f->settings);
    errand_config_destroy(f->config);
    unlink(f->path);
    rmdir(f->folder);
    g_free(f->path);
    free(f->folder);
    g_free(f);
    return 0;
}

static inline errand_status build(struct fixture *f) {
    settings_destroy(g_steal_pointer(&f->settings));
    return settings_create(f->config, &f->settings);
}

static inline errand_status load(struct fixture *f, const char *yaml) {
    unlink(f->path);
    assert_true(g_file_set_contents_full(f->path, yaml, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    errand_config_destroy(f->config);
    f->config = errand_config_create();
    errand_status status = errand_config_load(f->config, f->path);
    return status == ERRAND_OK ? build(f) : status;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
