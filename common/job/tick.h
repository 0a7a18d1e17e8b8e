/* What passes between the schedules and a store. For each schedule, a store keeps the time of its
 * last tick, and a note that only the schedules read. */
#pragma once

#include <errand/errand.h>

/* A change to one schedule. If its stored tick is still `last_ms`, the back end stores the new one
 * with the note, and puts the request. One that is refused does not hold back the rest. */
struct tick {
    const char *schedule;
    const char *note;
    bool is_note_only;             /* store the note, whatever the stored tick is, and no more */
    int64_t last_ms;               /* 0 if it has no stored tick */
    const errand_request *request; /* NULL if there is no job to make */

    /* Not 0 if the back end must keep the ticks from piling up, as it has no FEATURE_UNIQUE to do
     * that. It then skips each handler that has one waiting, and passes this on with the job. */
    int64_t backoff_max_ms;

    /* Answered. Neither is set after a failure, or while another worker is making this tick. */
    bool is_settled;
    int64_t stored_ms;
};

/* Told of a schedule that the store knows. `note` is NULL if it has none. */
typedef void tick_visitor(const char *schedule, int64_t last_ms, const char *note, void *context);

static inline void tick_settle(struct tick *tick, int64_t stored_ms) {
    tick->is_settled = true;
    tick->stored_ms = stored_ms;
}
