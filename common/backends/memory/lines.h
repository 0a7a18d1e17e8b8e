/* One handler's unclaimed jobs, oldest first. Jobs of one key wait in one line, and a
 * job without a key is a line of its own. Not thread-safe. */
#pragma once

#include "backends/memory/record.h"
#include "job/backend.h"

struct lines {
    /* The lines that have a job to give: now, or at its time. */
    GSequence *ready, *timed;
    GHashTable *by_key;
};

void memory_lines_init(struct lines *lines);
void memory_lines_finish(struct lines *lines); /* the jobs stay the caller's */

void lines_add(struct lines *lines, errand_job *job);

/* The next job that is due, unless `key_depth` of its key are out. NULL if there is none. */
errand_job *lines_take(struct lines *lines, int64_t now_ms, size_t key_depth);

/* For a job that was taken: it is finished, or it goes back to the front of its line. */
void lines_drop(struct lines *lines, const errand_job *job);
void lines_put_back(struct lines *lines, errand_job *job);

/* When lines_take() will next give a job, if none comes back; or INT64_MAX. */
int64_t lines_next_ms(const struct lines *lines);
