/* What the back ends' listings have in common. */
#pragma once

#include "job/job.h"

/* A place in a listing is a few numbers. A NULL or empty `after` leaves them as they are. */
errand_status cursor_parse(const char *after, int64_t *numbers, size_t count);
void cursor_format(errand_page *page, const int64_t *numbers, size_t count);

/* The filter's handler and queue. `handler` is NULL for a queue that nobody handles. */
bool filter_selects_handler(const errand_filter *filter, const char *handler, const char *queue);
/* Its state, time, error and payload. */
bool filter_selects_job(const errand_filter *filter, const errand_job_info *job);

/* What a back end knows to be in a job's way. */
struct obstacles {
    int64_t until_ms; /* if it is delayed */
    bool paused, no_worker, suspect;
    const char *down;    /* why its handler cannot be reached; or NULL */
    errand_id blocker;   /* the unfinished job of its key before it; or empty */
    bool may_be_blocked; /* it has a key, and the back end cannot tell */
};

/* The text for errand_job_info.waiting_for, or NULL if the job does not wait. Free it. */
char *explain_wait(const struct settings *settings, const errand_job_info *job,
                   const struct obstacles *obstacles);
