#include "commands/command.h"

static errand_status run(struct invocation *invocation) {
    return command_control(invocation, ERRAND_ACTION_CANCEL, "cancelled", "job");
}

const struct command cancel_command = {
    .name = "cancel",
    .spec.usage = "ID... | --all",
    .spec.summary = "Cancels unfinished jobs. A running one is asked to stop.",
    .spec.examples = "  errand-worker cancel k3f9x2bc-1-42\n"
                     "  errand-worker cancel --all --handler mail --state delayed --dry-run",
    .takes = TAKES_FILTERS | TAKES_ALL | TAKES_DRY_RUN,
    .argument = "id",
    .needs_store = true,
    .run = run,
};
