/* Whether it is a job's turn.
 *
 * A keyed job may be claimed once the job of its key before it has finished, or by the worker that
 * holds that one. A unique job may be claimed only once its twin has finished. Otherwise it is set
 * aside until then, so that no claim passes over it twice.
 *
 * A job that an operator has brought back is out of turn: later jobs do not wait for it. While
 * there is one about, a job is also compared with those that are running. */
#pragma once

#include "backends/sqlite/worker/held.h"

/* For one handler's claim. The rest starts as zero. */
struct turns {
    struct worker *worker;
    struct subscription *subscription;
    const struct claim *claim;
    int64_t now_ms;
    bool revived_are_running;
    struct chain_search search;
    GHashTable *running[LINKS]; /* others' keys, and anybody's unique keys; loaded when needed */
};

struct candidate {
    int64_t job;
    const char *key, *unique; /* each may be NULL */
    int64_t previous, twin;
    struct holding *holding; /* of its key; or NULL */
};

enum turn {
    TURN_NOW,     /* the caller must claim it */
    TURN_LATER,   /* `aside` says where it is to wait */
    TURN_UNKNOWN, /* the search for its blocker goes on in the next transaction */
};

/* The job is in `source`, which `edit` has passed up to it. */
enum turn turn_of(struct turns *turns, const struct edit *edit, const struct span *source,
                  const struct candidate *candidate, struct span *aside);

void turns_finish(struct turns *turns);
