/* What errand-producer and errand-worker share: flags, configuration and exit status. */
#pragma once

#include <errand/config.h>

#include <glib.h>
#include <stdbool.h>

/* Beside EXIT_SUCCESS, and EXIT_FAILURE for work that failed or was refused. */
enum { EXIT_USAGE = 2 };

/* One program or subcommand. Declare text flags as G_OPTION_ARG_FILENAME, which keeps their bytes
 * whatever the locale. */
struct cli_spec {
    const char *usage;           /* follows the options in --help: "QUEUE PAYLOAD" */
    const char *summary;         /* above the options */
    const char *examples;        /* below them */
    const GOptionEntry *entries; /* its own flags; may be NULL */
    bool runs_handlers;          /* takes -j and `-- COMMAND`; otherwise "--" just ends the flags */
};

struct cli {
    errand_config *config; /* file, then environment, then flags; with the log listener set */
    char *config_path;     /* the file that was read, or NULL */
    bool json;
    char **arguments; /* what is neither a flag nor the command; ends with NULL */
    int argument_count;
    char **command;              /* what follows "--"; or NULL */
    int jobs;                    /* -j, already applied to the executor "default"; 0 if not given */
    struct cli_sources *sources; /* what `config` was made from */
};

/* Parses argv[1] onward, with the flags --mode, --config, --db, --brokers, --set, --json,
 * --log-level and --log-format added, and loads the configuration. --help and --version print and
 * exit. Call g_set_prgname() first. On failure there is nothing to finish. */
errand_status cli_init(struct cli *cli, const struct cli_spec *spec, int argc, char **argv);
void cli_finish(struct cli *cli);

/* Configures cli->command as the handler of `queue`, named after that queue. */
errand_status cli_add_command(struct cli *cli, const char *queue);

/* Makes a new config as cli_init() and cli_add_command() made cli->config, from the file as it is
 * now. It changes nothing, so any thread may call it. The caller destroys the result. */
errand_status cli_reload_config(const struct cli *cli, errand_config **out);

/* Whether the mode is "memory", "sqlite" or "kafka". */
bool cli_mode_is(const struct cli *cli, const char *mode);

/* ERRAND_UNAVAILABLE if anything written to standard output so far was lost. */
errand_status cli_flush(void);

/* What main returns. Flushes standard output, and logs errand_last_error() for a failure. INVALID
 * and UNSUPPORTED are EXIT_USAGE; every other failure is EXIT_FAILURE. */
int cli_exit_status(errand_status status);
