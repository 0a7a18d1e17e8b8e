/* errand-producer: submits jobs, and in memory mode runs them too. */
#include "bulk.h"
#include "cli/interrupt.h"
#include "cli/log.h"
#include "local.h"
#include "output.h"
#include "progress.h"
#include "single.h"

struct producer {
    struct options options;
    struct source *source; /* of --from */
    errand *e;
    errand_group *group;     /* of --then */
    struct results *results; /* of --wait */
    errand_status failure;   /* the first */
    int exit_status;
};

/* Work that was accepted goes on after a failure, so each step reports its own. */
static void note(struct producer *producer, errand_status status) {
    bool is_repeat = status == producer->failure && status != ERRAND_FAILED;
    if (status == ERRAND_OK || is_repeat)
        return;
    int exit_status = cli_exit_status(status);
    if (producer->failure == ERRAND_OK) {
        producer->failure = status;
        producer->exit_status = exit_status;
    }
}

static void log_above_bar(const errand_event *event, void *context) {
    progress_clear();
    log_event(event, context);
}

/* Refuses options that the mode cannot honour before any row is read. */
static errand_status check_request(errand *e, const struct options *options) {
    errand_request request = options->request;
    if (options->flags.key_field)
        request.key = "key";
    if (options->flags.unique_field)
        request.unique = "unique";
    return errand_validate_request(e, &request);
}

static errand_status prepare(struct producer *producer) {
    struct options *options = &producer->options;
    const struct flags *flags = &options->flags;
    errand_config_listen(options->cli.config, log_level(), log_above_bar, NULL);
    errand_status status = local_configure(options);
    if (status == ERRAND_OK && flags->from)
        status = source_create(flags->from, flags->encoding, &producer->source);
    if (status == ERRAND_OK)
        status = errand_open(options->cli.config, &producer->e);
    if (status == ERRAND_OK)
        status = check_request(producer->e, options);
    if (status == ERRAND_OK && flags->then)
        status = errand_group_open(producer->e, flags->then, &producer->group);
    if (status == ERRAND_OK)
        status = local_register(producer->e, options);
    if (status == ERRAND_OK && flags->wait)
        status = results_create(producer->e, options, &producer->results);
    return status == ERRAND_OK ? interrupt_install(producer->e) : status;
}

static errand_status submit(struct producer *producer) {
    const struct options *options = &producer->options;
    struct sender *sender = sender_create(producer->e, options, producer->group, producer->results);
    errand_status status = producer->source ? bulk_submit(options, producer->source, sender)
                                            : single_submit(options, sender);
    sender_destroy(sender);
    if (status == ERRAND_OK && producer->group &&
        errand_group_close(producer->e, g_steal_pointer(&producer->group)) != ERRAND_OK)
        return errand_fail(ERRAND_UNAVAILABLE, "the jobs were submitted, but not their --then: %s",
                           errand_last_error());
    return status;
}

int main(int argc, char **argv) {
    g_set_prgname("errand-producer");
    struct producer producer = {0};
    errand_status status = output_init();
    if (status == ERRAND_OK)
        status = options_init(&producer.options, argc, argv);
    if (status == ERRAND_OK)
        status = prepare(&producer);
    note(&producer, status);

    if (status == ERRAND_OK)
        note(&producer, submit(&producer));
    if (producer.group)
        errand_group_abandon(producer.e, producer.group);
    note(&producer, results_close(producer.results));
    if (status == ERRAND_OK)
        note(&producer, local_run(producer.e, &producer.options));

    interrupt_detach();
    note(&producer, errand_close(producer.e));
    source_destroy(producer.source);
    options_finish(&producer.options);
    return producer.exit_status;
}
