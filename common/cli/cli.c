#include "cli/cli.h"

#include "cli/flags.h"
#include "cli/log.h"
#include "cli/sources.h"

#include <errand/errand.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static errand_status parse(struct cli *cli, const struct cli_spec *spec, int argc, char **argv) {
    struct cli_sources *flags = cli->sources;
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
    *cli = (struct cli){.sources = g_new0(struct cli_sources, 1)};
    errand_status status = hold_standard_descriptors();
    if (status == ERRAND_OK)
        status = parse(cli, spec, argc, argv);
    if (status == ERRAND_OK && cli->sources->version) {
        printf("%s %s\n", g_get_prgname(), errand_version());
        exit(cli_exit_status(ERRAND_OK));
    }
    if (status == ERRAND_OK)
        status = sources_apply(cli);
    if (status != ERRAND_OK)
        cli_finish(cli);
    return status;
}

void cli_finish(struct cli *cli) {
    errand_config_destroy(cli->config);
    g_free(cli->config_path);
    g_strfreev(cli->arguments);
    g_strfreev(cli->command);
    sources_destroy(cli->sources);
    *cli = (struct cli){0};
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
