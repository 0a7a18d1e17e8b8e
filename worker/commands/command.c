#include "commands/command.h"

#include "commands/output.h"
#include "text/format.h"

#include <errno.h>
#include <unistd.h>

static const struct query_flag {
    unsigned group;
    const char *name;
    const char *value; /* NULL for a switch */
    const char *help;
} query_flags[] = {
    {TAKES_HANDLER, "handler", "NAME", "Only this handler"},
    {TAKES_QUEUE, "queue", "NAME", "Only this queue"},
    {TAKES_MATCH, "state", "STATE", "ready, delayed, running, done, dead or cancelled"},
    {TAKES_MATCH, "error", "TEXT", "Jobs whose last error is exactly this"},
    {TAKES_MATCH, "contains", "TEXT", "Jobs with this text in their payload"},
    {TAKES_SINCE, "since", "TIME", "Jobs submitted since this time, or this long ago (2h)"},
    {TAKES_PAGE, "limit", "N", "At most this many (default: 50, or all with --json)"},
    {TAKES_PAGE, "after", "MARK", "Go on from where an earlier listing stopped"},
    {TAKES_ALL, "all", NULL, "Every job that the filters match"},
    {TAKES_DRY_RUN, "dry-run", NULL, "Count, and change nothing"},
};

struct flag_values {
    char **texts[G_N_ELEMENTS(query_flags)];
    gboolean switches[G_N_ELEMENTS(query_flags)];
};

static GArray *entries_create(const struct command *command, struct flag_values *values) {
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (size_t i = 0; i < G_N_ELEMENTS(query_flags); i++) {
        const struct query_flag *flag = &query_flags[i];
        GOptionEntry entry = {
            .long_name = flag->name,
            .arg = flag->value ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
            .arg_data = flag->value ? (void *)&values->texts[i] : (void *)&values->switches[i],
            .description = flag->help,
            .arg_description = flag->value,
        };
        if (command->takes & flag->group)
            g_array_append_val(entries, entry);
    }
    for (const GOptionEntry *own = command->spec.entries; own && own->long_name; own++)
        g_array_append_vals(entries, own, 1);
    return entries;
}

static errand_status read_flags(struct query *query, const struct flag_values *values) {
    errand_status status = ERRAND_OK;
    for (size_t i = 0; i < G_N_ELEMENTS(query_flags) && status == ERRAND_OK; i++) {
        const char *name = query_flags[i].name;
        if (values->switches[i])
            status = query_set(query, name, "true");
        else if (values->texts[i] && values->texts[i][1])
            status = errand_fail(ERRAND_INVALID, "--%s can be given only once", name);
        else if (values->texts[i])
            status = query_set(query, name, values->texts[i][0]);
    }
    return status;
}

static errand_status read_file_name(const struct command *command, struct invocation *invocation) {
    const struct cli *cli = &invocation->cli;
    if (cli->argument_count != 1)
        return errand_fail(ERRAND_INVALID, "%s needs the name of one file; see --help",
                           command->name);
    if (!cli_mode_is(cli, "sqlite"))
        return errand_fail(ERRAND_UNSUPPORTED, "%s needs sqlite mode: in %s", command->name,
                           cli_mode_is(cli, "memory")
                               ? "memory mode the jobs are inside their own process"
                               : "kafka mode the brokers keep the jobs");
    invocation->file = cli->arguments[0];
    return ERRAND_OK;
}

static errand_status read_arguments(const struct command *command, struct invocation *invocation) {
    if (command->takes & TAKES_FILE)
        return read_file_name(command, invocation);
    errand_status status = ERRAND_OK;
    for (char **word = invocation->cli.arguments; *word && status == ERRAND_OK; word++) {
        if (!command->argument ||
            (g_str_equal(command->argument, "handler") && invocation->query.filter.handler)) {
            g_autofree char *quoted = format_quoted(*word);
            return errand_fail(ERRAND_INVALID, "unexpected argument %s; see --help", quoted);
        }
        status = query_set(&invocation->query, command->argument, *word);
    }
    return status;
}

static errand_status open_store(const struct command *command, struct invocation *invocation) {
    const struct cli *cli = &invocation->cli;
    if (cli_mode_is(cli, "memory"))
        return errand_fail(ERRAND_UNSUPPORTED,
                           "%s needs sqlite or kafka mode: in memory mode the jobs are inside "
                           "their own process, which shows them with --http",
                           command->name);
    const char *db = errand_config_get(cli->config, "db");
    if (cli_mode_is(cli, "sqlite") && access(db, F_OK) != 0)
        return errand_fail(ERRAND_NOT_FOUND, "cannot open the database %s: %s", db,
                           g_strerror(errno));
    return errand_open(cli->config, &invocation->errand);
}

static errand_status run(const struct command *command, struct invocation *invocation,
                         const struct flag_values *values) {
    errand_status status = read_flags(&invocation->query, values);
    if (status == ERRAND_OK)
        status = read_arguments(command, invocation);
    if (status == ERRAND_OK && command->needs_store)
        status = open_store(command, invocation);
    if (status == ERRAND_OK)
        status = command->run(invocation);

    g_autofree char *why = g_strdup(errand_last_error());
    if (invocation->errand)
        errand_close(invocation->errand);
    return status == ERRAND_OK ? status : errand_fail(status, "%s", why);
}

errand_status command_invoke(const struct command *command, int argc, char **argv) {
    struct flag_values values = {0};
    g_autoptr(GArray) entries = entries_create(command, &values);
    g_autofree char *usage = g_strjoin(" ", command->name, command->spec.usage, NULL);
    struct cli_spec spec = command->spec;
    if (command->name)
        spec.usage = usage;
    spec.entries = (const GOptionEntry *)entries->data;

    struct invocation invocation = {0};
    errand_status status = cli_init(&invocation.cli, &spec, argc, argv);
    if (status == ERRAND_OK) {
        status = run(command, &invocation, &values);
        query_finish(&invocation.query);
        cli_finish(&invocation.cli);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(query_flags); i++)
        g_strfreev(values.texts[i]);
    return status;
}

errand_status command_control(struct invocation *invocation, errand_action action, const char *done,
                              const char *noun) {
    const errand_filter *filter = &invocation->query.filter;
    json_auto_t *result = NULL;
    errand_status status =
        operation_control(invocation->errand, action, &invocation->query, &result);
    if (status != ERRAND_OK)
        return status;

    int64_t count = member_integer(result, "count");
    if (invocation->cli.json)
        print_json(result);
    else
        printf("%s%s %" PRId64 " %s%s\n", filter->dry_run ? "would " : "",
               filter->dry_run ? errand_action_name(action) : done, count, noun,
               count == 1 ? "" : "s");
    if ((size_t)count < filter->id_count)
        return errand_fail(ERRAND_FAILED,
                           "%zu of the %zu ids named no job that can be %s; `show ID` gives a "
                           "job's state",
                           filter->id_count - count, filter->id_count, done);
    return ERRAND_OK;
}
