#include "commands/command.h"

#include "commands/output.h"
#include "text/format.h"

static const struct column handler_columns[] = {
    {.title = "HANDLER", .member = "name"},
    {.title = "QUEUE", .member = "queue"},
    {.title = "TOPIC", .member = "topic", .optional = true},
    {.title = "KIND", .member = "kind"},
    {.title = "EXECUTOR", .member = "executor"},
    {0},
};

static const struct column schedule_columns[] = {
    {.title = "SCHEDULE", .member = "name"},
    {.title = "QUEUE", .member = "queue"},
    {.title = "CRON", .member = "cron", .optional = true},
    {.title = "EVERY", .member = "every", .optional = true},
    {.title = "ZONE", .member = "zone", .optional = true},
    {.title = "NEXT RUNS (UTC)", .member = "next"},
    {0},
};

static void print_section(const struct column *columns, const json_t *rows) {
    if (json_array_size(rows) == 0)
        return;
    putchar('\n');
    print_table(columns, rows);
}

static void print_report(const struct cli *cli, const json_t *report) {
    g_autofree char *source =
        format_safe(cli->config_path ? cli->config_path : "The configuration", -1, 0);
    printf("%s is valid for %s mode.\n", source, member_text(report, "mode"));
    const json_t *warnings = json_object_get(report, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        g_autofree char *text = format_safe(json_string_value(json_array_get(warnings, i)), -1, 0);
        printf("warning: %s\n", text);
    }
    print_section(handler_columns, json_object_get(report, "handlers"));
    print_section(schedule_columns, json_object_get(report, "schedules"));
}

static errand_status run(struct invocation *invocation) {
    json_auto_t *report = NULL;
    errand_status status = operation_check(invocation->cli.config, &report);
    if (status == ERRAND_OK)
        status = errand_config_check_handlers(invocation->cli.config);
    if (status != ERRAND_OK)
        return status;
    if (invocation->cli.json)
        print_json(report);
    else
        print_report(&invocation->cli, report);
    return ERRAND_OK;
}

const struct command check_command = {
    .name = "check",
    .spec.summary = "Checks the configuration, points out settings that cannot take effect, and\n"
                    "prints each schedule's next runs. It touches no store and runs no job.",
    .spec.examples = "  errand-worker check --config /etc/errand/errand.yaml",
    .run = run,
};
