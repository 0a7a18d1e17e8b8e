/* Makes the config from the file, the environment and the flags, at the start and at a reload. */
#pragma once

#include "cli/cli.h"

struct cli_sources {
    char *mode, *config, *db, *brokers, *jobs, *log_level, *log_format;
    char **sets;
    gboolean json, version;
    char *token;         /* as the environment had it; or NULL */
    char *command_queue; /* as cli_add_command() was given it; or NULL */
};

void sources_destroy(struct cli_sources *flags);

/* Sets up the log, and fills in what `cli` takes from its sources. */
errand_status sources_apply(struct cli *cli);
