/* Makes ticks where there is no store to keep them, which is memory mode. */
#pragma once

#include "schedules/plan.h"
#include "schedules/schedules.h"

struct submitter {
    schedule_submit *submit;
    void *context;
};

/* Answers the tick as a store would. */
errand_status tick_in_memory(struct backend *backend, struct submitter submitter, struct plan *plan,
                             struct tick *tick, int64_t tick_ms);

/* Fails for a schedule whose queue has no handler, since no other process can have one. */
errand_status check_queues_in_memory(struct backend *backend, const GPtrArray *schedules);
