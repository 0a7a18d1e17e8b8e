/* Gives a new handler the jobs that its queue still keeps. That is done in steps, by any worker,
 * and the handler's row says which are left. Until the last, none of its jobs is claimed, since
 * that could break the order of a key, and the queue is not pruned. */
#pragma once

#include "backends/sqlite/jobs/spans.h"

/* Takes the first step too, which for most queues is the only one. */
void catch_up_begin(struct change *change, int64_t handler, int64_t queue);

bool catch_up_is_due(struct db *db);
/* True if there is more to do. */
bool catch_up_step(struct change *change);

/* Whether the handler is yet to be given this job. */
bool catch_up_will_reach(struct db *db, int64_t handler, int64_t job);
