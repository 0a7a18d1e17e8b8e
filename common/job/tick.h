/* What passes between the schedules and a store. */
#pragma once

#include <errand/errand.h>

/* A schedule that is due. If its stored tick is still `last_ms`, the back end stores the new one
 * and puts the request. One that is refused does not hold back the rest. */
struct tick {
    const char *schedule;
    const errand_request *request; /* NULL if only the time is to be stored */
    int64_t last_ms;               /* 0 if it has no stored tick */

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
