/* A job that has been read from a partition. */
#pragma once

#include "job/job.h"

struct kafka_job {
    errand_job job;
    struct partition *partition;
    int64_t offset;
    guint hold; /* its index in the tracker's `holds` */
};

static inline struct kafka_job *kafka_job(const errand_job *job) {
    return (struct kafka_job *)job;
}
