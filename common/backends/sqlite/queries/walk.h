/* Goes through the jobs that a filter selects, a span at a time. It keeps only its place, so it can
 * go on in a later transaction or on a later page. */
#pragma once

#include "backends/sqlite/jobs/spans.h"

#include <errand/admin.h>

struct place {
    int64_t handler;
    int64_t state; /* with ids, the index of the next one instead */
    int64_t rank, job;
};

enum { PLACE_NUMBERS = sizeof(struct place) / sizeof(int64_t) };

struct walk {
    const errand_filter *filter;
    int64_t now_ms; /* when it began */
    /* For a filter on ready or delayed jobs: go by their numbers. That is slower, but a job that
     * moves between the stored states meanwhile is still met, and only once. */
    bool by_number;
    struct place place;
    int64_t last_rank; /* in the finished state that it is walking, when it got there */
    bool ended;
    int64_t examined;
};

/* Takes one short step. True if that found up to `most` matching jobs: `part`, within `stored`. */
bool walk_step(struct walk *walk, struct db *db, int64_t most, struct span *stored,
               struct span *part);

/* What users call the state of these jobs; ERRAND_STATE_ANY for deleted ones. */
errand_state public_state(const struct span *span, int64_t now_ms);
