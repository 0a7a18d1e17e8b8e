/* Futures to resolve later. Their callbacks may call errand, so a back end gathers them while it
 * holds a lock or a transaction, and delivers them afterwards. */
#pragma once

#include "job/job.h"

GArray *outcomes_create(void);

/* Takes over a reference to `future`, and copies `output`. ERRAND_STATE_ANY: there is no such job.
 */
void outcomes_add(GArray *outcomes, errand_future *future, errand_state state, const char *output,
                  size_t size);

/* The same, for a job that is done and whose result was too large to keep. */
void outcomes_add_dropped(GArray *outcomes, errand_future *future);

/* Frees the array too. */
void outcomes_deliver(GArray *outcomes);
