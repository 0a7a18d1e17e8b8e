#include "local.h"

#include "cli/interrupt.h"
#include "cli/log.h"
#include "output.h"
#include "text/format.h"
#include "text/suggest.h"

#include <errand/admin.h>

#include <string.h>

struct search {
    const struct options *options;
    GStrvBuilder *names;
};

static void add_if_handles(const errand_configured_handler *handler, void *context) {
    const struct search *search = context;
    const struct options *options = search->options;
    bool is_wanted = options->cli.command
                         ? strcmp(handler->name, options->request.queue) == 0
                         : !options->is_memory || strcmp(handler->kind, "function") != 0;
    if (is_wanted && !handler->topic && strcmp(handler->queue, options->request.queue) == 0)
        g_strv_builder_add(search->names, handler->name);
}

static errand_status find_handlers(const struct options *options, char ***out) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    errand_status status = errand_config_list_handlers(options->cli.config, add_if_handles,
                                                       &(struct search){options, names});
    if (status == ERRAND_OK)
        *out = g_strv_builder_end(names);
    return status;
}

static errand_status check_wait(const struct options *options, char **handlers) {
    const char *awaited = options->awaited_handler;
    g_autofree char *all = g_strjoinv(", ", handlers);
    if (!awaited && g_strv_length(handlers) > 1)
        return errand_fail(ERRAND_INVALID,
                           "the queue has several handlers (%s); choose one with --wait=HANDLER",
                           all);
    if (!awaited || !*handlers || g_strv_contains((const char *const *)handlers, awaited))
        return ERRAND_OK;
    g_autofree char *quoted = format_quoted(awaited);
    if (options->is_memory)
        return errand_fail(ERRAND_INVALID, "the queue has no handler %s; it has %s", quoted, all);
    log_message(ERRAND_LEVEL_WARNING, "wait",
                "this config gives the queue no handler %s (it has %s); waiting for a worker with "
                "one",
                quoted, all);
    return ERRAND_OK;
}

static void add_queue(const errand_configured_handler *handler, void *queues) {
    g_strv_builder_add(queues, handler->queue);
}

/* Only a warning, since a worker with another config may handle the queue. */
static void warn_if_misspelt(const struct options *options) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    errand_config_list_handlers(options->cli.config, add_queue, builder);
    g_auto(GStrv) queues = g_strv_builder_end(builder);
    const char *const given[] = {options->request.queue, options->flags.then};
    for (size_t i = 0; i < G_N_ELEMENTS(given) && given[i]; i++) {
        /* Any very short name is near every other. */
        if (strlen(given[i]) < 3 || g_strv_contains((const char *const *)queues, given[i]))
            continue;
        g_autofree char *hint = suggest_hint(given[i], (const char *const *)queues);
        g_autofree char *quoted = format_quoted(given[i]);
        if (*hint)
            log_message(ERRAND_LEVEL_WARNING, "queue",
                        "this config has no handler for the queue %s%s", quoted, hint);
    }
}

errand_status local_configure(struct options *options) {
    errand_status status = ERRAND_OK;
    if (options->cli.command)
        status = cli_add_command(&options->cli, options->request.queue);
    g_auto(GStrv) handlers = NULL;
    if (status == ERRAND_OK)
        status = find_handlers(options, &handlers);
    if (status == ERRAND_OK && options->flags.wait)
        status = check_wait(options, handlers);
    if (status == ERRAND_OK)
        warn_if_misspelt(options);
    errand_config_clear_schedules(options->cli.config);
    return status;
}

errand_status local_register(errand *e, const struct options *options) {
    if (!options->is_memory)
        return ERRAND_OK;
    g_auto(GStrv) handlers = NULL;
    errand_status status = find_handlers(options, &handlers);
    if (status == ERRAND_OK && !*handlers)
        return errand_fail(ERRAND_INVALID,
                           "nothing handles the queue \"%s\", and memory mode has no other "
                           "process; configure a handler, or give a command after \"--\"",
                           options->request.queue);
    for (char **name = handlers; status == ERRAND_OK && *name; name++)
        status = errand_register_configured(e, *name);
    return status;
}

struct tally {
    uint64_t done, failed;
};

static void count_outcomes(const errand_metrics *metrics, void *context) {
    struct tally *tally = context;
    tally->done += metrics->done;
    tally->failed += metrics->dead + metrics->cancelled;
}

errand_status local_run(errand *e, const struct options *options) {
    if (!options->is_memory)
        return ERRAND_OK;
    errand_status status = errand_run_until_empty(e);
    if (status == ERRAND_OK)
        status = interrupt_check();
    struct tally tally = {0};
    errand_list_metrics(e, count_outcomes, &tally);
    if (status == ERRAND_OK && tally.failed > 0)
        return output_refuse_failures(tally.failed, tally.done + tally.failed);
    return status;
}
