/* A subcommand of errand-worker, and what all of them are given. */
#pragma once

#include "cli/cli.h"
#include "operations/operations.h"

/* Flags that fill in the query. */
enum {
    TAKES_HANDLER = 1 << 0,
    TAKES_QUEUE = 1 << 1,
    TAKES_SINCE = 1 << 2,
    TAKES_MATCH = 1 << 3, /* --state, --error, --contains */
    TAKES_PAGE = 1 << 4,  /* --limit, --after */
    TAKES_ALL = 1 << 5,
    TAKES_DRY_RUN = 1 << 6,
    TAKES_FILE = 1 << 7, /* as its one argument; only SQLite mode has such commands */
    TAKES_FILTERS = TAKES_HANDLER | TAKES_QUEUE | TAKES_SINCE | TAKES_MATCH,
};

struct invocation {
    struct cli cli;
    struct query query;
    const char *file;
    errand *errand; /* open, for a command that needs the store */
};

struct command {
    const char *name;
    struct cli_spec spec;
    unsigned takes;
    const char *argument; /* what words after the name are in the query: "id", "handler" or NULL */
    bool needs_store;
    errand_status (*run)(struct invocation *invocation);
};

extern const struct command backup_command, restore_command, cancel_command, check_command,
    delete_command, forget_command, list_command, pause_command, replay_command, resume_command,
    retry_command, run_command, show_command, status_command;

/* Parses the flags and runs the command. argv[0] is ignored. */
errand_status command_invoke(const struct command *command, int argc, char **argv);

/* Does the action, and prints "<done> 3 <noun>s" or "would <action> 3 <noun>s". */
errand_status command_control(struct invocation *invocation, errand_action action, const char *done,
                              const char *noun);
