/* Logs the lines that a child prints. There is a limit to how fast, so that one that prints without
 * end neither fills the disk nor keeps the loop from other work. */
#pragma once

#include "handlers/handlers.h"

struct chatter {
    const struct runner_setup *setup;
    uint64_t lines;     /* since the timer was set */
    struct timer timer; /* when the count starts over */
};

void chatter_init(struct chatter *chatter, const struct runner_setup *setup);
void chatter_finish(struct chatter *chatter);

/* `job` may be NULL. */
void chatter_log(struct chatter *chatter, const errand_job *job, const char *stream,
                 const char *line, size_t size);
