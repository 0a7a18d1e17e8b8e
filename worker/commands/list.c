#include "commands/command.h"

#include "cli/log.h"
#include "commands/output.h"

static gboolean by_error;

static const struct column job_columns[] = {
    {.title = "ID", .member = "id"},
    {.title = "HANDLER", .member = "handler"},
    {.title = "STATE", .member = "state"},
    {.title = "ATTEMPTS", .member = "attempts", .numeric = true},
    {.title = "CREATED", .member = "created"},
    {.title = "PAYLOAD", .member = "payload", .limit = 40},
    {.title = "ERROR", .member = "error", .optional = true, .limit = 60},
    {0},
};

static const struct column error_columns[] = {
    {.title = "JOBS", .member = "count", .numeric = true},
    {.title = "HANDLER", .member = "handler"},
    {.title = "EXAMPLE", .member = "example"},
    {.title = "ERROR", .member = "error", .limit = 200},
    {0},
};

static void say_how_far(const struct query *query, int64_t examined, const char *next) {
    if (next && *next)
        log_message(ERRAND_LEVEL_INFO, "list", "looked at %" PRId64 " job%s; go on with --after %s",
                    examined, examined == 1 ? "" : "s", next);
    else if (query->filter.contains)
        log_message(ERRAND_LEVEL_INFO, "list", "looked at %" PRId64 " job%s, and reached the end",
                    examined, examined == 1 ? "" : "s");
}

static void print_job(json_t *job, G_GNUC_UNUSED void *context) {
    print_json(job);
}

/* A script would take a search that stopped early for the whole answer, so this one goes on. */
static errand_status list_as_json(struct invocation *invocation) {
    struct query query = invocation->query;
    errand_page page = {0};
    int64_t examined = 0;
    do {
        errand_status status = operation_stream(invocation->errand, &query,
                                                (struct listing){.take = print_job}, &page);
        if (status != ERRAND_OK)
            return status;
        examined += page.examined;
        query.filter.after = page.next;
    } while (*page.next && !query.filter.limit);
    say_how_far(&query, examined, page.next);
    return ERRAND_OK;
}

static errand_status list_as_table(struct invocation *invocation) {
    json_auto_t *page = NULL;
    errand_status status = operation_list(invocation->errand, &invocation->query, &page);
    if (status != ERRAND_OK)
        return status;
    print_table(job_columns, json_object_get(page, "jobs"));
    status = cli_flush();
    say_how_far(&invocation->query, member_integer(page, "examined"), member_text(page, "next"));
    return status;
}

static errand_status list_errors(struct invocation *invocation) {
    json_auto_t *result = NULL;
    errand_status status = operation_errors(invocation->errand, &invocation->query, &result);
    if (status != ERRAND_OK)
        return status;
    const json_t *errors = json_object_get(result, "errors");
    if (!invocation->cli.json)
        print_table(error_columns, errors);
    for (size_t i = 0; invocation->cli.json && i < json_array_size(errors); i++)
        print_json(json_array_get(errors, i));
    if (json_is_false(json_object_get(result, "complete")))
        log_message(ERRAND_LEVEL_INFO, "list", "looked at %" PRId64 " jobs; --limit goes further",
                    member_integer(result, "examined"));
    return ERRAND_OK;
}

static errand_status run(struct invocation *invocation) {
    if (by_error)
        return list_errors(invocation);
    return invocation->cli.json ? list_as_json(invocation) : list_as_table(invocation);
}

static const GOptionEntry entries[] = {
    {"by-error", 0, 0, G_OPTION_ARG_NONE, &by_error, "Count the dead jobs of each error", NULL},
    {0},
};

const struct command list_command = {
    .name = "list",
    .spec.summary = "Lists jobs: each handler's copy on a line.",
    .spec.examples = "  errand-worker list --state dead --handler mail\n"
                     "  errand-worker list --by-error\n"
                     "  errand-worker list --contains order-1234 --json",
    .spec.entries = entries,
    .takes = TAKES_FILTERS | TAKES_PAGE,
    .needs_store = true,
    .run = run,
};
