/* Memory mode: whether the executors have room for a job. Every function needs the engine's lock.
 */
#pragma once

#include "engine/state.h"

/* One request, on its way in. */
struct arrival {
    const errand_request *request;
    const char *const *skipped_handlers; /* or NULL */
    bool is_delayed;
    bool is_tick;                      /* its submitter can neither wait nor run it */
    const struct running_call *parent; /* the call that submits it; or NULL */
};

bool arrival_is_for(const struct arrival *arrival, const struct station *station);

/* Whether nothing but a thread stands between the job and its start. */
bool arrival_can_start(const struct arrival *arrival, const struct station *station);

/* Whether the station's pool has too many jobs, or would have with `more`. */
bool room_is_exceeded(const struct station *station, const struct load *more);

/* Waits, as far as the policies say, until the job can be accepted at each of its handlers. */
errand_status room_await(struct engine *engine, const struct arrival *arrival);
