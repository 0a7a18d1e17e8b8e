/* Shows a config to its author: its handlers, its schedules, and what cannot work as it seems. */
#include "backends/backends.h"
#include "config/config.h"
#include "config/store.h"
#include "config/warnings.h"
#include "handlers/handlers.h"
#include "schedules/cron.h"

errand_status errand_config_check(const errand_config *config, errand_warning_visitor warn,
                                  void *context) {
    struct settings *settings;
    errand_status status = settings_create(config, &settings);
    if (status != ERRAND_OK)
        return status;
    if (warn)
        warnings_visit(config, settings, warn, context);
    status = backend_check(settings);
    settings_destroy(settings);
    return status;
}

errand_status errand_config_check_handlers(const errand_config *config) {
    struct settings *settings;
    errand_status status = settings_create(config, &settings);
    if (status != ERRAND_OK)
        return status;
    for (guint i = 0; status == ERRAND_OK && i < settings->handlers->len; i++)
        status = runner_check(settings, settings->handlers->pdata[i]);
    if (status == ERRAND_OK)
        status = check_scheduled_queues(settings);
    settings_destroy(settings);
    return status;
}

errand_status errand_config_list_handlers(const errand_config *config,
                                          errand_configured_handler_visitor visit, void *context) {
    static const char *const kinds[] = {
        [HANDLER_FUNCTION] = "function", [HANDLER_PLUGIN] = "plugin", [HANDLER_COMMAND] = "command",
        [HANDLER_PROCESS] = "process",   [HANDLER_URL] = "url",
    };
    if (!visit)
        return errand_fail(ERRAND_INVALID, "the visitor is NULL");
    struct settings *settings;
    errand_status status = settings_create(config, &settings);
    if (status != ERRAND_OK)
        return status;
    for (guint i = 0; i < settings->handlers->len; i++) {
        const struct handler_settings *handler = settings->handlers->pdata[i];
        visit(&(errand_configured_handler){handler->name, handler->queue, handler->topic,
                                           kinds[handler->kind], handler->executor->name},
              context);
    }
    settings_destroy(settings);
    return ERRAND_OK;
}

errand_status errand_config_list_schedules(const errand_config *config,
                                           errand_configured_schedule_visitor visit,
                                           void *context) {
    if (!visit)
        return errand_fail(ERRAND_INVALID, "the visitor is NULL");
    struct settings *settings;
    errand_status status = settings_create(config, &settings);
    if (status != ERRAND_OK)
        return status;
    for (guint i = 0; i < settings->schedules->len; i++) {
        const struct schedule_settings *schedule = settings->schedules->pdata[i];
        const struct entry *entry = config->entries[SCOPE_SCHEDULE]->pdata[i];
        errand_configured_schedule shown = {
            .name = schedule->name,
            .queue = schedule->queue,
            .cron = entry_text(entry, "cron"),
            .every = entry_text(entry, "every"),
            .zone = entry_text(entry, "zone"),
        };
        int64_t time_ms = settings->now_ms();
        for (int run = 0; run < ERRAND_NEXT_RUNS; run++)
            shown.next_ms[run] = time_ms = schedule_next_ms(schedule, time_ms);
        visit(&shown, context);
    }
    settings_destroy(settings);
    return ERRAND_OK;
}
