/* The jobs that this worker has claimed and not yet settled. For the engine's thread only. */
#pragma once

#include "backends/sqlite/worker/worker.h"

/* Those of one key. */
struct holding {
    size_t count;
    int64_t latest; /* 0 if that one has been settled */
    char key[];
};

struct holding *holding_find(const struct subscription *subscription, const char *key);

/* `holding` is what holding_find() gave for the job's key. */
void held_add(struct worker *worker, struct subscription *subscription, struct holding *holding,
              errand_job *job);
/* Does nothing the second time. */
void held_remove(struct worker *worker, errand_job *job);

/* Asks those to stop that someone has cancelled. */
void held_stop_cancelled(struct worker *worker, const struct subscription *subscription);

/* Whether the file says that this worker has claimed these jobs, and no others. */
bool held_are_as_stored(struct worker *worker);

/* The worker was given up: asks all to stop, and lets no new claim follow them. */
void held_disown(struct worker *worker);
