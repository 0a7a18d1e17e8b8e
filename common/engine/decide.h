/* The one place that says what becomes of a job. */
#pragma once

#include "job/job.h"

/* A job that took down this many workers while it was on trial is not run again. */
enum { CRASHES_MAX = 3 };

/* `random` is in [0, 1). Reads only its arguments. */
struct verdict decide(const errand_job *job, const struct handler_settings *handler, int64_t now_ms,
                      double random);

/* Gives a failed job the error that the engine knows better than its handler does. */
void explain_failure(errand_job *job, const struct handler_settings *handler);
