/* Calls C handlers on executor threads. A thread keeps taking ready jobs until there are none, so
 * the jobs that wait for a key, a resource or a limit hold no thread. Both need the engine's lock.
 */
#pragma once

#include "engine/state.h"

/* Begins what the pool has room for: its isolated calls, and for C code one more thread, which asks
 * for the next. */
void pool_pump(struct pool *pool);

/* Takes back the threads beyond its size that are no longer needed. */
void pool_trim_threads(struct pool *pool);

/* Adds a thread if jobs need one and all that the executor has are waiting for futures, since the
 * application's own tasks may be waiting for those very jobs. */
void pool_outnumber_waiters(struct pool *pool);
