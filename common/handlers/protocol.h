/* The JSON lines that carry jobs to a process or a batch URL, and outcomes back. */
#pragma once

#include "handlers/pending.h"
#include "handlers/reply.h"

enum {
    REPLY_LINE_MAX = 6 * ERRAND_RESULT_MAX + 1000 /* a whole result written as \u0000 escapes */
};

/* Appends the job as one JSON object. */
void protocol_append_job(GString *out, const errand_job *job);
/* Appends a JSON array of those. */
void protocol_append_batch(GString *out, errand_job *const *jobs, size_t count);

/* The pending job that a line names, or NULL. It is that job's reply if reply_is_meant(). */
errand_job *protocol_match(struct pending *pending, struct reply *reply, const char *line,
                           size_t size, bool is_cut);

/* Gives a reply to the pending job that it names, and removes the job unless this is only a report
 * of progress. It fails only for a report that cannot be taken, which does the job no harm. */
errand_status protocol_apply(struct pending *pending, errand_job *job, const struct reply *reply);
