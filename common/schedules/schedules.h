/* The thread that submits a job at each tick of each schedule. The store keeps the last tick, so
 * any number of workers may carry the same schedule. */
#pragma once

#include "job/backend.h"

struct schedules;

/* Leaves `*out` NULL if no schedule is configured. */
errand_status schedules_start(struct backend *backend, struct schedules **out);
void schedules_stop(struct schedules *schedules);
