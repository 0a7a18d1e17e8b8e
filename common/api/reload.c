/* Takes in a new configuration while jobs run. */
#include "api/handle.h"
#include "config/config.h"
#include "handlers/handlers.h"

#include <errand/reload.h>

#include <string.h>

static bool are_same_properties(GHashTable *old, GHashTable *fresh) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, old);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);)
        if (g_strcmp0(value, g_hash_table_lookup(fresh, name)) != 0)
            return false;
    return g_hash_table_size(old) == g_hash_table_size(fresh);
}

static bool is_same_cluster(const struct kafka_settings *old, const struct kafka_settings *fresh) {
    return g_strcmp0(old->brokers, fresh->brokers) == 0 &&
           g_strcmp0(old->prefix, fresh->prefix) == 0 && old->partitions == fresh->partitions &&
           old->outbox == fresh->outbox && are_same_properties(old->properties, fresh->properties);
}

static errand_status check_store(const struct settings *old, const struct settings *fresh) {
    const char *key = old->mode != fresh->mode                                      ? "mode"
                      : old->mode != MODE_MEMORY && strcmp(old->db, fresh->db) != 0 ? "db"
                      : old->durability != fresh->durability                        ? "durability"
                      : old->mode == MODE_KAFKA && !is_same_cluster(&old->kafka, &fresh->kafka)
                          ? "kafka"
                          : NULL;
    return key ? errand_fail(ERRAND_INVALID, "a change of %s needs a restart", key) : ERRAND_OK;
}

static const struct handler_settings *find_registered(const errand *e, const char *name) {
    for (guint i = 0; i < e->registered->len; i++) {
        const struct handler_settings *handler = e->registered->pdata[i];
        if (strcmp(handler->name, name) == 0)
            return handler;
    }
    return NULL;
}

/* Functions stay, and so do handlers that were asked for by name. */
static errand_status check_registered(const errand *e, struct settings *settings) {
    for (guint i = 0; i < e->registered->len; i++) {
        const struct handler_settings *old = e->registered->pdata[i];
        const struct handler_settings *fresh = settings_handler(settings, old->name);
        bool has_code = fresh && fresh->kind != HANDLER_FUNCTION;
        if (old->kind == HANDLER_FUNCTION && has_code)
            return errand_fail(ERRAND_INVALID, "handler %s is a function of the application's",
                               old->name);
        if (old->kind != HANDLER_FUNCTION && !has_code && !e->runs_all_configured)
            return errand_fail(ERRAND_INVALID, "the config no longer says what handler %s runs",
                               old->name);
        if (old->kind == HANDLER_FUNCTION && !fresh)
            settings_add_handler(settings, old->name);
    }
    return ERRAND_OK;
}

/* A plugin's code stays loaded for good, so opening it again would only lose its state. Processes
 * start afresh, and so pick up fresh code. */
static bool keeps_runner(const struct handler_settings *old, const struct handler_settings *fresh) {
    return fresh->kind == HANDLER_FUNCTION ||
           (old && fresh->plugin && g_strcmp0(old->plugin, fresh->plugin) == 0 &&
            (old->batch > 1) == (fresh->batch > 1));
}

static errand_status open_handlers(errand *e, const struct settings *settings, GArray *wanted) {
    errand_status status = ERRAND_OK;
    for (guint i = 0; !status && i < settings->handlers->len; i++) {
        struct wanted_handler handler = {.settings = settings->handlers->pdata[i]};
        const struct handler_settings *old = find_registered(e, handler.settings->name);
        bool runs = handler.settings->kind == HANDLER_FUNCTION
                        ? old && old->kind == HANDLER_FUNCTION
                        : old || e->runs_all_configured;
        if (runs && !keeps_runner(old, handler.settings))
            status = runner_open(
                (struct runner_setup){e->settings, handler.settings, engine_loop(e->engine)},
                &handler.runner);
        if (runs && !status)
            g_array_append_val(wanted, handler);
    }
    for (guint i = 0; status && i < wanted->len; i++)
        engine_discard_runner(e->engine, g_array_index(wanted, struct wanted_handler, i).runner);
    return status;
}

static errand_status reload(errand *e, struct settings *settings) {
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(struct wanted_handler));
    errand_status status = check_store(e->settings, settings);
    if (status || (status = check_registered(e, settings)) ||
        (status = open_handlers(e, settings, wanted)))
        return status;
    const struct wanted_handler *handlers = (struct wanted_handler *)wanted->data;
    int64_t old_keep_ms = atomic_exchange(&e->settings->keep_ms, settings->keep_ms);
    if ((status = engine_reload(e->engine, settings, handlers, wanted->len))) {
        e->settings->keep_ms = old_keep_ms;
        return status;
    }
    e->settings->await_termination_ms = settings->await_termination_ms;
    g_ptr_array_set_size(e->registered, 0);
    for (guint i = 0; i < wanted->len; i++)
        g_ptr_array_add(e->registered, (void *)handlers[i].settings);
    return ERRAND_OK;
}

errand_status errand_reload(errand *e, const errand_config *config) {
    struct settings *settings;
    errand_status status = errand_start(e);
    if (status || (status = settings_create(config, &settings)))
        return status;
    pthread_mutex_lock(&e->reload_lock);
    g_ptr_array_add(e->generations, settings); /* jobs, runners and pools point into them */
    status = reload(e, settings);
    pthread_mutex_unlock(&e->reload_lock);
    return status;
}
