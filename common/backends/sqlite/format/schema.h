/* The tables, and the states and numbers stored in them. docs/sqlite-format.md describes them. */
#pragma once

#include "backends/sqlite/file/db.h"
#include "backends/sqlite/format/migrations.h"

#include <errand/errand.h>

/* These numbers are stored. Beside each, what a span's `rank` is in that state. */
enum span_state {
    SPAN_READY = 0,      /* minus the priority */
    SPAN_SUSPECT = 1,    /* the same; ready, but must run alone */
    SPAN_BLOCKED = 2,    /* the earlier job of its key that it waits for */
    SPAN_DELAYED = 3,    /* its due time */
    SPAN_RETRYING = 4,   /* its due time */
    SPAN_RUNNING = 5,    /* the worker that has claimed it */
    SPAN_TRIAL = 6,      /* the same; a suspect, running alone */
    SPAN_CANCELLING = 7, /* the same; cancelled, and still running */
    SPAN_DONE = 8,       /* when it finished */
    SPAN_DEAD = 9,       /* the same */
    SPAN_CANCELLED = 10, /* the same */
    SPAN_DELETED = 11,   /* when it may be pruned; nobody sees it meanwhile */
    SPAN_STATES
};

static inline bool state_is_claimed(enum span_state state) {
    return state >= SPAN_RUNNING && state <= SPAN_CANCELLING;
}

static inline bool state_is_finished(enum span_state state) {
    return state >= SPAN_DONE;
}

/* A job's number is its queue's in the high bits and its place in that queue in the low ones, so
 * each queue is one stretch of the table. */
enum { PLACE_BITS = 44, QUEUES_MAX = 1 << 18 };

static inline int64_t queue_of(int64_t job) {
    return job >> PLACE_BITS;
}

static inline int64_t queue_start(int64_t queue) {
    return queue << PLACE_BITS;
}

/* Creates the tables in a new file, and upgrades an older one. Refuses a newer or a foreign one
 * without changing it. `had_log`: a write-ahead log lay beside the file before `db` was opened. */
errand_status schema_prepare(struct db *db, bool may_share, bool had_log);

/* Fails the transaction if the format has changed since the file was opened. */
void schema_require_current(struct db *db);
