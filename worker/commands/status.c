#include "commands/command.h"

#include "cli/log.h"
#include "commands/output.h"

#include <unistd.h>

enum { CAUSE_CHARACTERS = 300 };

static gboolean watch;

static const struct column handler_columns[] = {
    {.title = "HANDLER", .member = "name"},
    {.title = "QUEUE", .member = "queue"},
    {.title = "READY", .member = "ready", .numeric = true},
    {.title = "DELAYED", .member = "delayed", .numeric = true},
    {.title = "RUNNING", .member = "running", .numeric = true},
    {.title = "DONE", .member = "done", .numeric = true},
    {.title = "DEAD", .member = "dead", .numeric = true},
    {.title = "LAG", .member = "lag", .numeric = true, .optional = true},
    {.title = "OLDEST", .member = "oldest_age_ms", .numeric = true},
    {.title = "WORKERS", .member = "workers", .numeric = true},
    {.title = "NOTE", .member = "note", .optional = true},
    {0},
};

static const struct column worker_columns[] = {
    {.title = "WORKER", .member = "name"},
    {.title = "STARTED", .member = "started", .optional = true},
    {.title = "RUNNING", .member = "running", .numeric = true, .optional = true},
    {.title = "HANDLERS", .member = "handlers"},
    {0},
};

/* What the table has no room for. */
static void print_troubles(const json_t *handlers) {
    const char *gap = "\n";
    for (size_t i = 0; i < json_array_size(handlers); i++) {
        const json_t *handler = json_array_get(handlers, i);
        g_autofree char *name = member_display(handler, "name", 0);
        if (member_text(handler, "down")) {
            g_autofree char *cause = member_display(handler, "down", CAUSE_CHARACTERS);
            printf("%s%s is down: %s\n", gap, name, cause);
            gap = "";
        }
        if (member_text(handler, "long_job")) {
            g_autofree char *id = member_display(handler, "long_job", 0);
            g_autofree char *age = member_display(handler, "long_job_age_ms", 0);
            printf("%s%s has been running job %s for %s\n", gap, name, id, age);
            gap = "";
        }
    }
}

static void print_tables(const json_t *result) {
    const json_t *handlers = json_object_get(result, "handlers");
    const json_t *workers = json_object_get(result, "workers");
    print_table(handler_columns, handlers);
    print_troubles(handlers);
    if (json_array_size(workers)) {
        putchar('\n');
        print_table(worker_columns, workers);
    }
}

static errand_status print_status(struct invocation *invocation) {
    json_auto_t *result = NULL;
    const char *mode = errand_config_get(invocation->cli.config, "mode");
    errand_status status = operation_status(invocation->errand, mode, &result);
    if (status != ERRAND_OK)
        return status;
    if (invocation->cli.json) {
        print_json(result);
        return ERRAND_OK;
    }
    if (watch && isatty(STDOUT_FILENO))
        fputs("\033[H\033[J", stdout);
    print_tables(result);
    return ERRAND_OK;
}

static errand_status run(struct invocation *invocation) {
    errand_status status = print_status(invocation);
    while (watch && status == ERRAND_OK && (status = cli_flush()) == ERRAND_OK) {
        sleep(1);
        /* An outage is what one watches for, so it does not end the watch. */
        if (print_status(invocation) != ERRAND_OK)
            log_failure(errand_last_error());
    }
    return status;
}

static const GOptionEntry entries[] = {
    {"watch", 'w', 0, G_OPTION_ARG_NONE, &watch, "Print it again every second", NULL},
    {0},
};

const struct command status_command = {
    .name = "status",
    .spec.summary = "Counts each handler's jobs, and lists the workers.",
    .spec.examples = "  errand-worker status --watch\n"
                     "  errand-worker status --json | jq '.handlers[] | select(.dead > 0)'",
    .spec.entries = entries,
    .needs_store = true,
    .run = run,
};
