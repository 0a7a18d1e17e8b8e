/* Makes the job of each tick. Nothing is remembered between runs. */
#include "backends/memory/store.h"

errand_status memory_tick(struct backend *backend, struct tick *ticks, size_t count,
                          int64_t tick_ms) {
    errand_status status = ERRAND_OK;
    for (struct tick *due = ticks; due < ticks + count; due++) {
        errand_id id = {0};
        if (due->request &&
            backend->ops->put(backend, &(struct submission){due->request, 1, .ids = &id}))
            status = errand_fail(ERRAND_UNAVAILABLE, "%s: %s", due->schedule, errand_last_error());
        else
            tick_settle(due, tick_ms);
    }
    return status;
}
