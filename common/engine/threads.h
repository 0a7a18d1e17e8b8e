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
