/* Work that takes one write transaction after another. Neither SQLite's lock nor a mutex has a
 * queue, so it must pause now and then, or nobody else would get a turn. */
#pragma once

#include "backends/sqlite/store.h"

/* All zero at first. By the steady clock, when it last paused. */
struct stint {
    int64_t paused_ms, rested_ms;
};

/* Call between two transactions. */
void stint_give_way(struct stint *stint, struct store *store);
