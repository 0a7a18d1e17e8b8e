#include "commands/command.h"

static errand_status run(struct invocation *invocation) {
    return command_control(invocation, ERRAND_ACTION_RETRY, "retried", "job");
}

const struct command retry_command = {
    .name = "retry",
    .spec.usage = "ID... | --all",
    .spec.summary =
        "Gives dead or cancelled jobs a fresh set of attempts, and makes delayed ones due now.\n"
        "--all takes the dead jobs, unless --state names another state.",
    .spec.examples = "  errand-worker retry k3f9x2bc-1-42 k3f9x2bc-1-43\n"
                     "  errand-worker retry --all --handler mail --dry-run",
    .takes = TAKES_FILTERS | TAKES_ALL | TAKES_DRY_RUN,
    .argument = "id",
    .needs_store = true,
    .run = run,
};
