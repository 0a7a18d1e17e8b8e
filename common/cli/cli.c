#include "cli/cli.h"

#include "cli/flags.h"
#include "cli/log.h"
#include "text/parse.h"

#include <errand/errand.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { JOBS_MAX = 10000 };

struct shared_flags {
    char *mode, *config, *db, *brokers, *jobs, *log_level, *log_format;
    char **sets;
    gboolean json, version;
};

static void shared_flags_finish(struct shared_flags *flags) {
    g_free(flags->mode);
    g_free(flags->config);
    g_free(flags->db);
    g_free(flags->brokers);
    g_free(flags->jobs);
    g_free(flags->log_level);
    g_free(flags->log_format);
    g_strfreev(flags->sets);
}

static errand_status parse(struct cli *cli, const struct cli_spec *spec, struct shared_flags *flags,
                           int argc, char **argv) {
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"jobs", 'j', 0, text, &flags->jobs, "Threads of the default executor", "N"},
        {"mode", 0, 0, text, &flags->mode, "memory, sqlite (the default) or kafka", "MODE"},
        {"config", 0, 0, text, &flags->config, "Settings (default: ./errand.yaml)", "FILE"},
        {"db", 0, 0, text, &flags->db, "The SQLite file (default: ./errand.db)", "FILE"},
        {"brokers", 0, 0, text, &flags->brokers, "Kafka brokers, as host:port,...", "LIST"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->sets, "Override a setting (repeatable)",
         "KEY=VALUE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print results as JSON", NULL},
        {"log-level", 0, 0, text, &flags->log_level, "debug, info (the default), warning or error",
         "LEVEL"},
        {"log-format", 0, 0, text, &flags->log_format, "text (the default) or json", "FORMAT"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &flags->version, "Print the version", NULL},
        {0},
    };
    return flags_parse(cli, spec, spec->runs_handlers ? entries : entries + 1, argc, argv);
}

static const char *flag_or_environment(const char *flag, const char *variable) {
    const char *value = getenv(variable);
    return flag ? flag : value && *value ? value : NULL;
}

static errand_status apply_assignment(errand_config *config, const char *assignment) {
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    if (g_strv_length(parts) != 2)
        return errand_fail(ERRAND_INVALID, "--set needs KEY=VALUE, such as --set keep=1d");
    return errand_config_set(config, parts[0], parts[1]);
}

static errand_status apply_flags(struct cli *cli, const struct shared_flags *flags) {
    int64_t jobs = 0;
    if (flags->jobs && parse_integer(flags->jobs, 1, JOBS_MAX, &jobs) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "-j: %s", errand_last_error());
    cli->jobs = (int)jobs;
    cli->json = flags->json;

    const struct {
        const char *key, *value;
    } named[] = {
        {"mode", flags->mode},
        {"db", flags->db},
        {"kafka.brokers", flags->brokers},
        {"executors.default.core-pool-size", flags->jobs},
        {"executors.default.max-pool-size", flags->jobs},
    };
    errand_status status = ERRAND_OK;
    for (char **set = flags->sets; status == ERRAND_OK && set && *set; set++)
        status = apply_assignment(cli->config, *set);
    for (size_t i = 0; status == ERRAND_OK && i < G_N_ELEMENTS(named); i++)
        if (named[i].value)
            status = errand_config_set(cli->config, named[i].key, named[i].value);
    return status;
}

static errand_status configure(struct cli *cli, const struct shared_flags *flags) {
    errand_status status =
        log_configure(flag_or_environment(flags->log_level, "ERRAND_LOG_LEVEL"),
                      flag_or_environment(flags->log_format, "ERRAND_LOG_FORMAT"));
    const char *path = flag_or_environment(flags->config, "ERRAND_CONFIG");
    if (!path && access("errand.yaml", F_OK) == 0)
        path = "errand.yaml";
    cli->config_path = g_strdup(path);
    cli->config = errand_config_create();
    errand_config_listen(cli->config, log_level(), log_event, NULL);

    if (status == ERRAND_OK && path)
        status = errand_config_load(cli->config, path);
    if (status == ERRAND_OK)
        status = errand_config_load_environment(cli->config);
    if (status == ERRAND_OK)
        status = apply_flags(cli, flags);
    unsetenv("ERRAND_HTTP_TOKEN"); /* handlers inherit the environment */
    return status;
}

/* A socket or file that took a closed one's number would be sent the logs and results. Reading the
 * input and writing the output still fail. */
static errand_status hold_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDOUT_FILENO ? O_RDONLY : O_WRONLY) < 0)
            return errand_fail(ERRAND_UNAVAILABLE, "cannot open /dev/null: %s", strerror(errno));
    return ERRAND_OK;
}

errand_status cli_init(struct cli *cli, const struct cli_spec *spec, int argc, char **argv) {
    struct shared_flags flags = {0};
    *cli = (struct cli){0};
    errand_status status = hold_standard_descriptors();
    if (status == ERRAND_OK)
        status = parse(cli, spec, &flags, argc, argv);
    if (status == ERRAND_OK && flags.version) {
        printf("%s %s\n", g_get_prgname(), errand_version());
        exit(cli_exit_status(ERRAND_OK));
    }
    if (status == ERRAND_OK)
        status = configure(cli, &flags);
    shared_flags_finish(&flags);
    if (status != ERRAND_OK)
        cli_finish(cli);
    return status;
}

void cli_finish(struct cli *cli) {
    errand_config_destroy(cli->config);
    g_free(cli->config_path);
    g_strfreev(cli->arguments);
    g_strfreev(cli->command);
    *cli = (struct cli){0};
}

errand_status cli_add_command(struct cli *cli, const char *queue) {
    g_autofree char *command_key = g_strdup_printf("handlers.%s.command", queue);
    g_autofree char *queue_key = g_strdup_printf("handlers.%s.queue", queue);
    g_autofree char *executor_key = g_strdup_printf("handlers.%s.executor", queue);
    const char *configured = errand_config_get(cli->config, queue_key);
    if (configured && strcmp(configured, queue) != 0)
        return errand_fail(ERRAND_INVALID,
                           "the command would be the handler \"%s\", which the config gives the "
                           "queue \"%s\"",
                           queue, configured);
    errand_status status =
        errand_config_set_list(cli->config, command_key, (const char *const *)cli->command);
    if (status == ERRAND_OK && cli->jobs > 0)
        status = errand_config_set(cli->config, executor_key, "default");
    return status;
}

bool cli_mode_is(const struct cli *cli, const char *mode) {
    return strcmp(errand_config_get(cli->config, "mode"), mode) == 0;
}

errand_status cli_flush(void) {
    if (fflush(stdout) != 0)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot write to standard output: %s",
                           strerror(errno));
    if (ferror(stdout))
        return errand_fail(ERRAND_UNAVAILABLE, "cannot write to standard output");
    return ERRAND_OK;
}

int cli_exit_status(errand_status status) {
    if (status == ERRAND_OK)
        status = cli_flush();
    else
        fflush(stdout);
    if (status == ERRAND_OK)
        return EXIT_SUCCESS;
    log_failure(errand_last_error());
    return status == ERRAND_INVALID || status == ERRAND_UNSUPPORTED ? EXIT_USAGE : EXIT_FAILURE;
}
