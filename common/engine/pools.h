/* The executors that the engine runs on. */
#pragma once

#include "engine/state.h"

/* Makes the pool of that name unless there is one. Before the start, or with the start lock. */
errand_status pools_ensure(struct engine *engine, const struct executor_settings *settings,
                           struct pool **out);
/* The same for every executor that the config names, whether or not a handler uses it. */
errand_status pools_ensure_written(struct engine *engine, const struct settings *settings);
struct pool *pools_find(const struct engine *engine, const char *name); /* or NULL */
void pool_destroy(void *argument);

/* Fails if these settings differ in a way that a running executor cannot follow. */
errand_status pool_check_change(const struct pool *pool, const struct executor_settings *settings);

/* The rest need the engine's lock. */
void pool_take_settings(struct pool *pool, const struct executor_settings *settings);

/* Memory mode, for a job that has been counted in: widens the pool if its queue has no room for it.
 */
bool pool_grow_if_due(struct pool *pool);
