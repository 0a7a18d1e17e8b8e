#include "commands/command.h"

#include "commands/output.h"
#include "text/format.h"

enum { SHOWN_CHARACTERS = 2000 };

static const struct {
    const char *label, *member;
} fields[] = {
    {"id", "id"},
    {"queue", "queue"},
    {"handler", "handler"},
    {"state", "state"},
    {"not running", "waiting_for"},
    {"progress %", "progress"},
    {"progress", "progress_note"},
    {"attempts", "attempts"},
    {"key", "key"},
    {"priority", "priority"},
    {"traceparent", "traceparent"},
    {"tracestate", "tracestate"},
    {"created", "created"},
    {"due", "due"},
    {"finished", "finished"},
    {"error", "error"},
    {"payload", "payload"},
    {"result", "result"},
};

static const struct column attempt_columns[] = {
    {.title = "ATTEMPT", .member = "number", .numeric = true},
    {.title = "STARTED", .member = "started"},
    {.title = "FINISHED", .member = "finished"},
    {.title = "WORKER", .member = "worker"},
    {.title = "ERROR", .member = "error", .optional = true, .limit = 200},
    {0},
};

/* Later lines are indented, so that none of them can pass for a field. */
static void print_lines(const char *label, const char *text) {
    g_auto(GStrv) lines = g_regex_split_simple("\r?\n", text, 0, 0);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = format_safe(*line, -1, 0);
        if (**line || line[1])
            printf("%-12s %s\n", line == lines ? label : "", safe);
    }
}

static void print_job(const json_t *job) {
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (json_is_null(json_object_get(job, fields[i].member)))
            continue;
        if (g_str_equal(fields[i].member, "error")) {
            print_lines(fields[i].label, member_text(job, "error"));
            continue;
        }
        g_autofree char *text = member_display(job, fields[i].member, SHOWN_CHARACTERS);
        printf("%-12s %s\n", fields[i].label, text);
    }
    if (json_is_true(json_object_get(job, "result_dropped")))
        printf("%-12s (not kept: it was over the limit of %d bytes)\n", "result",
               ERRAND_RESULT_MAX);
    const json_t *history = json_object_get(job, "history");
    if (json_array_size(history)) {
        putchar('\n');
        print_table(attempt_columns, history);
    }
}

static errand_status run(struct invocation *invocation) {
    if (invocation->query.filter.id_count != 1)
        return errand_fail(ERRAND_INVALID, "show takes one job id");
    json_auto_t *result = NULL;
    errand_status status = operation_show(invocation->errand, &invocation->query, &result);
    if (status != ERRAND_OK)
        return status;
    const json_t *jobs = json_object_get(result, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        if (invocation->cli.json) {
            print_json(json_array_get(jobs, i));
            continue;
        }
        if (i > 0)
            putchar('\n');
        print_job(json_array_get(jobs, i));
    }
    return ERRAND_OK;
}

const struct command show_command = {
    .name = "show",
    .spec.usage = "ID",
    .spec.summary = "Shows a job at each of its handlers: its attempts, and why it is not running.",
    .spec.examples = "  errand-worker show k3f9x2bc-1-42\n"
                     "  errand-worker show k3f9x2bc-1-42 --handler mail --json | jq -r .payload",
    .takes = TAKES_HANDLER,
    .argument = "id",
    .needs_store = true,
    .run = run,
};
