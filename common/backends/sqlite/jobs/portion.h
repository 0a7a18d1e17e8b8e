/* How much of a submission goes into one commit. Most go in whole, so that they are stored whole or
 * not at all. A huge one would lock everybody else out, and may take several commits. */
#pragma once

#include "backends/sqlite/jobs/append.h"
#include "job/backend.h"

/* errand.h promises these. */
enum { WHOLE_JOBS_MAX = 50000, WHOLE_BYTES_MAX = 32000000 };

/* Adds jobs after the first `stored`, and returns how many are stored then. Once the steady clock
 * has passed `until_ms`, a large submission waits for the next commit, and a small one does not. */
size_t portion_add(struct appender *appender, const struct submission *submission, size_t stored,
                   int64_t until_ms);
