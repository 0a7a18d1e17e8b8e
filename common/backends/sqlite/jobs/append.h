/* Adds jobs to their queues, and to each handler of those queues. */
#pragma once

#include "backends/sqlite/jobs/spans.h"

/* Gathers the jobs of one transaction, so that many small submissions cost what a large one does.
 */
struct appender *appender_create(struct change *change);

/* Its jobs are those of schedules, which twins absorb by a rule of their own; see twins.h. */
void appender_take_ticks(struct appender *appender);

/* The requests must last until appender_finish(). */
void appender_add(struct appender *appender, const errand_request *requests, size_t count,
                  errand_id *ids);

/* Writes what is left, and frees the appender. */
void appender_finish(struct appender *appender);

void append_one(struct change *change, const errand_request *request);

/* The queue's number, which is given out now if it is new. */
int64_t queue_ensure(struct db *db, const char *name);
