/* A job in this process's memory. */
#pragma once

#include "job/job.h"

struct memory_job {
    errand_job job;
    struct record *record;
    int64_t number;        /* its id */
    int64_t not_before_ms; /* or 0 */
};

static inline struct memory_job *memory_job(const errand_job *job) {
    return (struct memory_job *)job;
}
