#include "config/config.h"

#include "config/build.h"
#include "config/identity.h"
#include "config/store.h"
#include "job/clock.h"
#include "schedules/cron.h"

#include <string.h>

static void executor_destroy(void *data) {
    struct executor_settings *executor = data;
    g_free(executor->name);
    g_free((char *)executor->options.thread_name_prefix);
    g_free(executor);
}

static void resource_destroy(void *data) {
    struct resource_settings *resource = data;
    g_free(resource->name);
    g_free(resource);
}

static void handler_destroy(void *data) {
    struct handler_settings *handler = data;
    g_free(handler->name);
    g_free(handler->queue);
    g_free(handler->topic);
    g_strfreev(handler->argv);
    g_free(handler->directory);
    g_free(handler->plugin);
    g_free(handler->url);
    g_strfreev(handler->headers);
    g_strfreev(handler->hidden_variables);
    g_bytes_unref(handler->signing_key);
    g_free(handler);
}

static void schedule_destroy(void *data) {
    struct schedule_settings *schedule = data;
    g_free(schedule->name);
    g_free(schedule->queue);
    g_free(schedule->payload);
    cron_destroy(schedule->cron);
    g_free(schedule);
}

void settings_destroy(struct settings *settings) {
    if (!settings)
        return;
    g_free(settings->db);
    g_free(settings->kafka.brokers);
    g_free(settings->kafka.prefix);
    g_hash_table_unref(settings->kafka.properties);
    g_ptr_array_unref(settings->schedules);
    g_ptr_array_unref(settings->handlers);
    g_ptr_array_unref(settings->resources);
    g_ptr_array_unref(settings->executors);
    g_free(settings);
}

static errand_status build_top(struct settings *settings, const struct entry *entry) {
    entry_fill(entry, settings);
    if (settings->mode == MODE_MEMORY && entry_value(entry, "durability"))
        return entry_fail(entry, "durability",
                          "it is not available in memory mode; it needs sqlite or kafka mode");
    return ERRAND_OK;
}

static errand_status build_property(struct settings *settings, const struct entry *entry) {
    g_hash_table_insert(settings->kafka.properties, g_strdup(entry->name),
                        g_strdup(entry_text(entry, "")));
    return ERRAND_OK;
}

static errand_status build_resource(struct settings *settings, const struct entry *entry) {
    struct resource_settings *resource = g_new0(struct resource_settings, 1);
    g_ptr_array_add(settings->resources, resource);
    resource->name = g_strdup(entry->name);
    entry_fill(entry, resource);
    return ERRAND_OK;
}

/* An entry may refer to those of an earlier scope. */
static errand_status build(struct settings *settings, const errand_config *config) {
    static errand_status (*const builders[SCOPE_COUNT])(struct settings *, const struct entry *) = {
        [SCOPE_TOP] = build_top,           [SCOPE_PROPERTY] = build_property,
        [SCOPE_EXECUTOR] = build_executor, [SCOPE_RESOURCE] = build_resource,
        [SCOPE_HANDLER] = build_handler,   [SCOPE_SCHEDULE] = build_schedule,
    };
    settings->listener = config->listener;
    settings->listener_context = config->listener_context;
    settings->listener_level = config->listener_level;

    errand_status status = ERRAND_OK;
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        for (guint i = 0; status == ERRAND_OK && i < config->entries[scope]->len; i++)
            status = builders[scope](settings, config->entries[scope]->pdata[i]);
    if (status != ERRAND_OK)
        return status;
    if (!config->shuns_schedules)
        identify(settings, config->paths->str);
    for (guint i = 0; i < settings->handlers->len; i++) {
        struct handler_settings *handler = settings->handlers->pdata[i];
        if (handler->argv)
            handler->hidden_variables = variables_to_hide(&config->variables, handler->argv);
    }
    return ERRAND_OK;
}

errand_status settings_create(const errand_config *config, struct settings **out) {
    struct settings *settings = g_new(struct settings, 1);
    *settings = (struct settings){
        .kafka.properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .executors = g_ptr_array_new_with_free_func(executor_destroy),
        .resources = g_ptr_array_new_with_free_func(resource_destroy),
        .handlers = g_ptr_array_new_with_free_func(handler_destroy),
        .schedules = g_ptr_array_new_with_free_func(schedule_destroy),
        .now_ms = clock_wall_ms,
    };
    errand_config *defaults = config ? NULL : errand_config_create();
    errand_status status = build(settings, config ? config : defaults);
    errand_config_destroy(defaults);
    if (status == ERRAND_OK)
        *out = settings;
    else
        settings_destroy(settings);
    return status;
}

void *find_named(const GPtrArray *array, const char *name) {
    for (guint i = 0; i < array->len; i++)
        if (strcmp(*(const char **)array->pdata[i], name) == 0)
            return array->pdata[i];
    return NULL;
}

struct handler_settings *settings_add_handler(struct settings *settings, const char *name) {
    build_handler(settings, &(struct entry){.scope = SCOPE_HANDLER, .name = (char *)name});
    return settings->handlers->pdata[settings->handlers->len - 1];
}
