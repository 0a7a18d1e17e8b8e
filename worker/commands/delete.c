#include "commands/command.h"

static errand_status run(struct invocation *invocation) {
    return command_control(invocation, ERRAND_ACTION_DELETE, "deleted", "job");
}

const struct command delete_command = {
    .name = "delete",
    .spec.usage = "ID... | --all",
    .spec.summary = "Removes jobs that are not running, for good.",
    .spec.examples = "  errand-worker delete k3f9x2bc-1-42\n"
                     "  errand-worker delete --all --handler mail --state dead --dry-run",
    .takes = TAKES_FILTERS | TAKES_ALL | TAKES_DRY_RUN,
    .argument = "id",
    .needs_store = true,
    .run = run,
};
