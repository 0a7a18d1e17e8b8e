#include "config/warnings.h"

#include "text/suggest.h"

#include <string.h>

struct reviewer {
    const errand_config *config;
    const struct settings *settings;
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

/* `key` is "executor" or "uses". */
static bool is_used(const struct reviewer *reviewer, const char *key, const char *name) {
    const GPtrArray *handlers = reviewer->config->entries[SCOPE_HANDLER];
    for (guint i = 0; i < handlers->len; i++)
        if (g_strcmp0(entry_text(handlers->pdata[i], key), name) == 0)
            return true;
    return false;
}

/* An application may submit tasks to an executor that no handler uses, so most are left alone. */
static void review_unused_executor(const struct reviewer *reviewer, const char *name) {
    if (strcmp(name, "default") == 0 || is_used(reviewer, "executor", name))
        return;
    if (suggest_is_slip(name, "default"))
        warn_of(reviewer, "executors.%s: no handler uses it (did you mean \"default\"?)", name);
    else if (settings_handler(reviewer->settings, name))
        warn_of(reviewer, "executors.%s: no handler uses it; handlers.%s needs \"executor: %s\"",
                name, name, name);
}

/* A misspelt name, as in --set handlers.mial.timeout=5s, makes a new handler that has no code. */
static void review_function(const struct reviewer *reviewer, const char *name) {
    const GPtrArray *handlers = reviewer->settings->handlers;
    for (guint i = 0; i < handlers->len; i++) {
        const struct handler_settings *other = handlers->pdata[i];
        const char *rest = g_str_has_prefix(name, other->name) ? name + strlen(other->name) : "";
        if (other->kind != HANDLER_FUNCTION &&
            (suggest_is_slip(name, other->name) ||
             suggest_nearest(rest, (const char *[]){".headers", NULL}))) {
            warn_of(reviewer,
                    "handlers.%s: it has no command, process, url or plugin, so a worker passes "
                    "over it (did you mean \"%s\"?)",
                    name, other->name);
            return;
        }
    }
}

static void review_command(const struct reviewer *reviewer,
                           const struct handler_settings *handler) {
    for (char **word = handler->argv; *word; word++) {
        if (**word == '-' && (*word)[1] != '-' && strpbrk(*word, "ce"))
            return; /* a script follows, as after sh -c or node -e */
        if (strstr(*word, "${")) {
            warn_of(reviewer,
                    "handlers.%s: ${...} is not expanded in a command line; the program can read "
                    "the variable itself, or use [sh, -c, '...']",
                    handler->name);
            return;
        }
    }
}

/* NULL if a handler of this config has the queue, or the config has no handler to judge by. */
static char *describe_unhandled(const struct settings *settings,
                                const struct schedule_settings *schedule) {
    g_autofree const char **queues = g_new0(const char *, settings->handlers->len + 1);
    for (guint i = 0; i < settings->handlers->len; i++)
        queues[i] = ((const struct handler_settings *)settings->handlers->pdata[i])->queue;
    if (!queues[0] || g_strv_contains(queues, schedule->queue))
        return NULL;
    const struct handler_settings *namesake = settings_handler(settings, schedule->queue);
    g_autofree char *hint = suggest_hint(namesake ? namesake->queue : schedule->queue, queues);
    return g_strdup_printf("schedules.%s: no handler in this config has the queue \"%s\"%s",
                           schedule->name, schedule->queue, hint);
}

void warnings_visit(const errand_config *config, const struct settings *settings,
                    errand_warning_visitor visit, void *context) {
    const struct reviewer reviewer = {config, settings, visit, context};
    for (guint i = 0; i < config->warnings->len; i++)
        visit(config->warnings->pdata[i], context);
    for (guint i = 0; i < settings->executors->len; i++) {
        const struct executor_settings *executor = settings->executors->pdata[i];
        review_executor(&reviewer, executor);
        review_unused_executor(&reviewer, executor->name);
    }
    for (guint i = 0; i < settings->resources->len; i++) {
        const char *name = ((const struct resource_settings *)settings->resources->pdata[i])->name;
        if (!is_used(&reviewer, "uses", name))
            warn_of(&reviewer, "resources.%s: it limits nothing, as no handler has \"uses: %s\"",
                    name, name);
    }
    for (guint i = 0; i < settings->handlers->len; i++) {
        const struct handler_settings *handler = settings->handlers->pdata[i];
        review_handler(&reviewer, handler);
        if (handler->argv)
            review_command(&reviewer, handler);
        if (handler->kind == HANDLER_FUNCTION)
            review_function(&reviewer, handler->name);
    }
    for (guint i = 0; i < settings->schedules->len; i++) {
        g_autofree char *unhandled = describe_unhandled(settings, settings->schedules->pdata[i]);
        if (unhandled)
            warn_of(&reviewer, "%s, so its jobs need %s", unhandled,
                    settings->mode == MODE_MEMORY ? "one that the application registers"
                                                  : "another process to run them");
    }
}

errand_status check_scheduled_queues(const struct settings *settings) {
    /* Where a handler names no code, an application runs this config and may register others. */
    for (guint i = 0; i < settings->handlers->len; i++)
        if (((const struct handler_settings *)settings->handlers->pdata[i])->kind ==
            HANDLER_FUNCTION)
            return ERRAND_OK;
    for (guint i = 0; settings->mode == MODE_MEMORY && i < settings->schedules->len; i++) {
        g_autofree char *unhandled = describe_unhandled(settings, settings->schedules->pdata[i]);
        if (unhandled)
            return errand_fail(ERRAND_INVALID, "%s, and memory mode has no other", unhandled);
    }
    return ERRAND_OK;
}
