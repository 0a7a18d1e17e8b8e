/* A job's row is written once. What each handler has done with it is kept in spans: runs of
 * consecutive jobs that are in the same state. A thousand jobs submitted, claimed or finished
 * together therefore cost one row, and a job with a story of its own is a span of one. */
#pragma once

#include "backends/sqlite/jobs/change.h"

/* Every member is an int64_t, in the order of the table's columns. */
struct span {
    int64_t handler, first, last;
    int64_t state, rank;
    int64_t attempts, priority, due_ms, group;
    int64_t suspicions;         /* workers that died while they had claimed it */
    int64_t crashes;            /* workers that died while they ran it alone */
    int64_t chained;            /* all its jobs have one key */
    int64_t revived;            /* it runs out of turn, so later jobs of its key may be running */
    int64_t worker, started_ms; /* of the attempt that succeeded */
};

/* The suspicions of a job that runs outside its worker, so that the worker's death leaves none. */
enum { ABOVE_SUSPICION = -1 };

/* The job that absorbed these at this handler alone, or 0. They count as deleted; see twins.h. */
static inline int64_t span_stand_in(const struct span *span) {
    return span->state == SPAN_DELETED && span->worker < 0 ? -span->worker : 0;
}

static inline int64_t span_length(const struct span *span) {
    return span->last - span->first + 1;
}

/* The same jobs in another state. */
struct span span_as(struct span span, enum span_state state, int64_t rank);
struct span span_as_ready(struct span span);

/* Whether the two could be one span. */
bool span_continues(const struct span *before, const struct span *after);

/* The handler's span that holds `job`. */
bool span_find(struct db *db, int64_t handler, int64_t job, struct span *out);

/* The same, or else the first span after it. */
bool span_find_from(struct db *db, int64_t handler, int64_t job, struct span *out);

/* The first span of a state in the order of (rank, first): from `rank` and `first` on, and with a
 * rank up to `last_rank`. */
bool span_next(struct db *db, int64_t handler, enum span_state state, int64_t rank, int64_t first,
               int64_t last_rank, struct span *out);

static inline bool span_first(struct db *db, int64_t handler, enum span_state state, int64_t rank,
                              int64_t last_rank, struct span *out) {
    return span_next(db, handler, state, rank, 0, last_rank, out);
}

/* How many jobs a worker has claimed, of all handlers. */
int64_t count_claimed(struct db *db, int64_t worker);

/* For jobs that are new to the handler. */
void span_add(struct change *change, const struct span *span);

/* Rewrites a stored span from left to right. The parts not mentioned stay as they are. */
struct edit {
    struct change *change;
    struct span rest;    /* not yet passed */
    struct span pending; /* passed, and not yet written, in case the next part is like it */
    int64_t first_finished, last_finished;
};

void edit_begin(struct edit *edit, struct change *change, const struct span *stored);
/* Jobs part.first to part.last become as `part` says. */
void edit_set(struct edit *edit, struct span part);
void edit_remove(struct edit *edit, int64_t first, int64_t last);
void edit_end(struct edit *edit);

/* Each job that ends may unblock a span, so an operator's action ends no more in one edit. */
enum { PART_JOBS_MAX = 4000 };

/* An edit of one part. */
void span_set(struct change *change, const struct span *stored, struct span part);

/* Makes ready the spans that wait for one of these jobs. A claim checks their turn again. */
void spans_unblock(struct change *change, int64_t handler, int64_t first, int64_t last);
