/* Gives a queue's new jobs to each of its handlers, as few spans as can be. */
#pragma once

#include "backends/sqlite/jobs/spans.h"

struct recipient {
    int64_t handler;
    bool had_held_up;      /* any job, before this transaction */
    GByteArray *held_up;   /* for each new job, up to the last that is */
    struct span run;       /* new jobs in one state, not yet written */
    struct span seen;      /* the stored span that was last looked up */
    struct span twin_seen; /* the same, for twins.c */
    int64_t stand_in;      /* the twin that takes the place of the next job here; or 0 */
};

struct recipients {
    struct change *change;
    int64_t first_new;
    GArray *all; /* of struct recipient */
};

struct recipients *recipients_create(struct change *change, int64_t queue, int64_t first_new);

/* `job` is from span_for_new(), and follows the one before. `previous` is the last of its key. */
void recipients_give(struct recipients *recipients, const struct span *job, int64_t previous);

/* Writes the spans that they have been given so far. */
void recipients_flush(struct recipients *recipients);

/* Writes what is left, and frees them. */
void recipients_finish(struct recipients *recipients);

/* The span of a job that no handler has seen. */
static inline struct span span_for_new(int64_t job, int64_t due_ms, int priority, int64_t group,
                                       int64_t now_ms) {
    bool delayed = due_ms > now_ms;
    return (struct span){.first = job,
                         .last = job,
                         .state = delayed ? SPAN_DELAYED : SPAN_READY,
                         .rank = delayed ? due_ms : -(int64_t)priority,
                         .priority = priority,
                         .due_ms = due_ms,
                         .group = group};
}
