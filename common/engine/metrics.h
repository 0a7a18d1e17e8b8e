/* Counts verdicts, and lists those counts and the executors'. */
#pragma once

#include "engine/state.h"

void metrics_init(errand_metrics *metrics, const char *handler);

/* For jobs about to be settled. Call without the engine's lock. */
void metrics_observe(struct engine *engine, const struct job_list *jobs);
