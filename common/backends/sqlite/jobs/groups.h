/* Counts how a group's jobs end, so that the commit that ends the last submits its follow-up. */
#pragma once

#include "backends/sqlite/jobs/spans.h"

void groups_ensure(struct change *change, int64_t group);

/* Jobs change state: `part` is what they become. `from` is SPAN_STATES for new ones. */
void groups_count(struct change *change, enum span_state from, const struct span *part);

/* A submit of the group was absorbed by this one job, so the group counts it as its own. */
void groups_await(struct change *change, int64_t group, const struct span *job);

/* With a NULL `then_queue`, there will be no follow-up. */
void groups_close(struct change *change, int64_t group, const char *then_queue);
