/* Counts how a group's jobs end, so that the commit that ends the last submits its follow-up. */
#pragma once

#include "backends/sqlite/jobs/change.h"

void groups_ensure(struct change *change, int64_t group);

/* Some of its jobs change state. `from` is SPAN_STATES for new ones. */
void groups_count(struct change *change, int64_t group, enum span_state from, enum span_state to,
                  int64_t jobs);

/* With a NULL `then_queue`, there will be no follow-up. */
void groups_close(struct change *change, int64_t group, const char *then_queue);
