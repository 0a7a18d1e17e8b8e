/* Where futures and outcomes meet, whichever comes first. Not thread-safe. Futures that are settled
 * go into `resolved`, an array of job/outcomes.h. */
#pragma once

#include "job/outcomes.h"

struct waiting_room;

struct waiting_room *waiting_room_create(void);
/* Fails the futures that are left. */
void waiting_room_destroy(struct waiting_room *room);

/* Unclaimed outcomes are forgotten when they fill their budget. Take the era before a job is
 * submitted, to tell afterwards whether its outcome can have been. */
uint64_t waiting_room_era(const struct waiting_room *room);
/* The job's outcome will arrive, or has. */
void waiting_room_expect(struct waiting_room *room, const char *id, uint64_t era);

/* Handlers have come or gone, so an outcome that was expected until now may never arrive. */
void waiting_room_doubt(struct waiting_room *room);

struct arrival {
    const char *id;
    const char *handler; /* NULL: all of them */
    errand_state state;  /* ERRAND_STATE_ANY: it has no such job */
    const char *output;
    size_t size;
    bool is_main; /* it answers the futures that name no handler */
    bool result_is_dropped;
};

/* With `keep`, an outcome that no future is waiting for is kept for a while. */
void waiting_room_arrive(struct waiting_room *room, struct arrival arrival, bool keep,
                         GArray *resolved);

/* Takes a reference. `handler` may be NULL. Returns false if the outcome is not expected to arrive
 * by itself, and must be looked up. */
bool waiting_room_wait(struct waiting_room *room, const char *id, const char *handler,
                       errand_future *future, GArray *resolved);

/* Drops the futures that their owners have cancelled, and adds the ids that must be looked up.
 * Returns whether any future has been waiting since the sweep before. */
bool waiting_room_sweep(struct waiting_room *room, const GPtrArray *routes, GArray *ids);
