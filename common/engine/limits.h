/* Which handler may begin a call. Every function needs the engine's lock. */
#pragma once

#include "engine/state.h"

/* A pool whose calls have all run this long is stalled. Any handler of it that has no call may then
 * begin one beyond its size, so that hung jobs stop no other handler. */
enum { STALL_MS = 3000 };

bool pool_is_stalled_for(const struct station *station, int size);

/* Calls that could begin now, as far as the limits go. */
int station_free_slots(const struct station *station);

/* Whether the jobs in `admitted` may start, which takes a pool that has grown enough. */
bool station_may_take_admitted(const struct station *station);

/* Memory mode: whether its jobs are queued as any task of an executor is, since it has no limit of
 * its own that they might have to wait for. */
bool station_is_plain(const struct station *station);

bool station_can_call(const struct station *station);

/* Of the pool's isolated stations, or else of its others, the one that should call next; or NULL.
 */
struct station *pool_next_station(const struct pool *pool, bool isolated);
