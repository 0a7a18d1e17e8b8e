/* Shows a config to its author: its handlers, its schedules, and what cannot work as it seems. */
#include "backends/backends.h"
#include "config/config.h"
#include "config/store.h"
#include "handlers/handlers.h"
#include "schedules/cron.h"

struct reviewer {
    errand_warning_visitor visit;
    void *context;
};

ERRAND_PRINTF(2, 3)
static void warn_of(const struct reviewer *reviewer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    reviewer->visit(warning, reviewer->context);
}

static void review_executor(const struct reviewer *reviewer,
                            const struct executor_settings *executor) {
    const errand_executor_options *options = &executor->options;
    int reached = MAX(options->core_pool_size, 1);
    if (options->queue_capacity == ERRAND_UNBOUNDED && !options->grow_first &&
        options->max_pool_size > reached)
        warn_of(reviewer,
                "executors.%s: max-pool-size %d can never take effect in memory mode, because the "
                "queue is unbounded and the pool stays at %d; set queue-capacity or grow-first",
                executor->name, options->max_pool_size, reached);
}

static void review_handler(const struct reviewer *reviewer,
                           const struct handler_settings *handler) {
    int threads = handler->executor->options.max_pool_size;
    if (handler->concurrency > threads)
        warn_of(reviewer,
                "handlers.%s: concurrency %d can never be reached, because the executor \"%s\" has "
                "at most %d threads",
                handler->name, handler->concurrency, handler->executor->name, threads);
    int at_once = handler->concurrency > 0 ? MIN(handler->concurrency, threads) : threads;
    if (handler->uses && at_once > handler->uses->limit)
        warn_of(reviewer,
                "handlers.%s: the executor \"%s\" has up to %d threads, but the resource \"%s\" "
                "lets only %d of them run this handler; lower max-pool-size or raise the resource",
                handler->name, handler->executor->name, threads, handler->uses->name,
                handler->uses->limit);
}

errand_status errand_config_check(const errand_config *config, errand_warning_visitor warn,
                                  void *context) {
    struct settings *settings;
    errand_status status = settings_create(config, &settings);
    if (status != ERRAND_OK)
        return status;
    const struct reviewer reviewer = {warn, context};
    for (guint i = 0; warn && i < settings->executors->len; i++)
        review_executor(&reviewer, settings->executors->pdata[i]);
    for (guint i = 0; warn && i < settings->handlers->len; i++)
        review_handler(&reviewer, settings->handlers->pdata[i]);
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
