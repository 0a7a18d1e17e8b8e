/* Registering handlers. */
#include "api/handle.h"
#include "config/config.h"
#include "handlers/handlers.h"
#include "job/names.h"

static errand_status find_function_settings(errand *e, const char *name, bool has_function,
                                            struct handler_settings **out) {
    errand_status status = handle_check(e);
    if (status || (status = name_check("handler", name)) ||
        (status = engine_check_unstarted(e->engine, name)))
        return status;
    if (!has_function)
        return errand_fail(ERRAND_INVALID, "handler %s has no function", name);
    *out = settings_handler(e->settings, name);
    if (!*out)
        *out = settings_add_handler(e->settings, name);
    if ((*out)->kind != HANDLER_FUNCTION)
        return errand_fail(ERRAND_INVALID, "the config already says what handler %s runs", name);
    return ERRAND_OK;
}

static errand_status add(errand *e, const struct handler_settings *handler, struct runner runner) {
    errand_status status = engine_add_handler(e->engine, handler, runner);
    if (!status)
        g_ptr_array_add(e->registered, (void *)handler);
    return status;
}

errand_status errand_register(errand *e, const char *name, errand_handler handler, void *context) {
    struct handler_settings *settings = NULL;
    errand_status status = find_function_settings(e, name, handler != NULL, &settings);
    return status ? status : add(e, settings, runner_for_function(handler, context));
}

errand_status errand_register_batch(errand *e, const char *name, errand_batch_handler handler,
                                    void *context) {
    struct handler_settings *settings = NULL;
    errand_status status = find_function_settings(e, name, handler != NULL, &settings);
    return status ? status : add(e, settings, runner_for_batch_function(handler, context));
}

static errand_status add_configured(errand *e, const struct handler_settings *handler) {
    struct runner runner;
    errand_status status = engine_check_unstarted(e->engine, handler->name);
    if (!status)
        status = runner_open((struct runner_setup){e->settings, handler, engine_loop(e->engine)},
                             &runner);
    return status ? status : add(e, handler, runner);
}

static errand_status add_by_name(errand *e, const char *name) {
    errand_status status = name_check("handler", name);
    if (status)
        return status;
    const struct handler_settings *handler = settings_handler(e->settings, name);
    if (!handler)
        return errand_fail(ERRAND_INVALID, "the config has no handler named %s", name);
    if (handler->kind == HANDLER_FUNCTION)
        return errand_fail(ERRAND_INVALID, "handler %s has no command, process, url or plugin",
                           name);
    return add_configured(e, handler);
}

errand_status errand_register_configured(errand *e, const char *name) {
    errand_status status = handle_check(e);
    if (status || name)
        return status ? status : add_by_name(e, name);
    for (guint i = 0; i < e->settings->handlers->len && !status; i++) {
        const struct handler_settings *handler = e->settings->handlers->pdata[i];
        /* One that an earlier, failed call got to is passed over. */
        if (handler->kind != HANDLER_FUNCTION && !engine_has_handler(e->engine, handler->name))
            status = add_configured(e, handler);
    }
    e->runs_all_configured |= !status;
    return status;
}
