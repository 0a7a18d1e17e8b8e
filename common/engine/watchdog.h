/* A timer on the loop that looks at the running calls: for timeouts, stalled pools and unusually
 * long jobs. It waits for neither the store nor the log. */
#pragma once

#include "engine/state.h"

void watchdog_init(struct engine *engine);

/* A call has begun or has a new deadline. Needs the engine's lock. */
void watchdog_expect(struct engine *engine, int64_t now_ms, int64_t deadline_ms);
