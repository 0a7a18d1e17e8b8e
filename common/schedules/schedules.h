/* The thread that submits a job at each tick of each schedule. The store keeps the last tick, so
 * any number of workers may carry the same schedule. */
#pragma once

#include "job/backend.h"

struct schedules;

/* Submits a tick's job where the back end has no FEATURE_BACKLOG. It must neither wait for room nor
 * run a handler, and returns ERRAND_REJECTED when there is no room. */
typedef errand_status schedule_submit(void *context, const struct submission *submission);

/* `list` holds struct schedule_settings, and may be empty. They must last until the schedules are
 * suspended or stopped, but the array need not. A failure leaves nothing behind. */
errand_status schedules_start(struct backend *backend, const GPtrArray *list,
                              schedule_submit *submit, void *context, struct schedules **out);
/* Also frees them. They may be suspended, or NULL. */
void schedules_stop(struct schedules *schedules);

/* For a reload. No tick is made between the two, and one that falls due then is made afterwards.
 * If resuming fails they stay suspended. */
void schedules_suspend(struct schedules *schedules);
errand_status schedules_resume(struct schedules *schedules, const GPtrArray *list);
