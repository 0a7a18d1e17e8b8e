#include "backends/sqlite/jobs/chains.h"

#include "job/clock.h"

enum { STEPS_PER_CLOCK_READING = 64 };

static int64_t job_before(struct chain_search *search, enum link link, int64_t job) {
    const struct span *span = &search->span;
    if (link == LINK_KEY)
        return db_run(search->db, "SELECT previous FROM errand_jobs WHERE id = ?",
                      number(span->chained ? span->first : job));
    return span_stand_in(span)
               ? span_stand_in(span)
               : db_run(search->db, "SELECT twin FROM errand_jobs WHERE id = ?", number(job));
}

int64_t chain_find_unfinished(struct chain_search *search, enum link link, int64_t job) {
    struct span *span = &search->span;
    while (job) {
        bool cached = span->first <= job && job <= span->last && state_is_finished(span->state);
        if (!cached && !span_find(search->db, search->handler, job, span))
            return 0; /* pruned, or from before the handler's start */
        if (!state_is_finished(span->state))
            return job;
        if (span->state == SPAN_DONE || span->state == SPAN_DEAD)
            return 0;
        /* It was taken out of the line, so the job before it may not have had its turn. */
        job = job_before(search, link, job);
        if (++search->steps % STEPS_PER_CLOCK_READING == 0 &&
            clock_steady_ms() > search->until_ms) {
            search->stopped_at = job;
            return CHAIN_TOO_LONG;
        }
    }
    return 0;
}
