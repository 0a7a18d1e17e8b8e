/* A handler that is forgotten is out of sight at once. Its jobs are then deleted in steps, by
 * whoever forgot it and by any worker, so it does not matter if the first is interrupted. */
#pragma once

#include "backends/sqlite/jobs/spans.h"

void forget_begin(struct change *change, int64_t handler);

bool forget_is_due(struct db *db);
/* True if there is more to do. */
bool forget_step(struct change *change);
