#include "backends/sqlite/jobs/portion.h"

#include "job/clock.h"

enum { SMALL_JOBS = 1000, SMALL_BYTES = 2000000 };

/* How many of the requests keep within the limits. A payload is never over them by itself. */
static size_t count_within(const errand_request *requests, size_t count, size_t jobs,
                           size_t bytes) {
    size_t fitting = 0;
    for (size_t sum = 0; fitting < MIN(count, jobs) && (sum += requests[fitting].size) <= bytes;)
        fitting++;
    return fitting;
}

size_t portion_add(struct appender *appender, const struct submission *submission, size_t stored,
                   int64_t until_ms) {
    const errand_request *requests = submission->requests;
    size_t count = submission->count;
    bool is_small = count_within(requests, count, SMALL_JOBS, SMALL_BYTES) == count;
    bool stays_whole =
        is_small || count_within(requests, count, WHOLE_JOBS_MAX, WHOLE_BYTES_MAX) == count;
    while (stored < count && (is_small || clock_steady_ms() <= until_ms)) {
        size_t more =
            stays_whole ? count
                        : count_within(&requests[stored], count - stored, SMALL_JOBS, SMALL_BYTES);
        appender_add(appender, &requests[stored], more, &submission->ids[stored]);
        stored += more;
    }
    return stored;
}
