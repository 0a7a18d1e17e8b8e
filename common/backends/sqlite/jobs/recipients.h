/* Gives a queue's new jobs to each of its handlers, as few spans as can be. */
#pragma once

#include "backends/sqlite/jobs/spans.h"

struct recipients *recipients_create(struct change *change, int64_t queue, int64_t first_new);

/* `job` is from span_for_new(), and follows the one before. `previous` is the last of its key. */
void recipients_give(struct recipients *recipients, const struct span *job, int64_t previous);

/* Whether any of them has yet to finish with the job. */
bool recipients_need(struct recipients *recipients, int64_t job);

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
