/* Memory mode has no store for a backlog, so each executor's capacity and rejection policy decide
 * what is accepted. engine_submit() is the way in. From there a job runs as it does in any mode. */
#pragma once

#include "engine/state.h"

/* For a schedule: it neither waits for room nor runs a handler. Takes the engine. */
errand_status admission_submit_tick(void *context, const struct submission *submission);

/* Gives back the room of a job that has its verdict. Needs the engine's lock. */
void admission_count_out(struct station *station, errand_job *job);

/* For a station that changes its pool. */
void load_add(struct load *load, const struct load *more, int sign);
