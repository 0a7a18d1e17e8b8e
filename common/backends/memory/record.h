/* What is known of one handler's copy of a job. */
#pragma once

#include "job/job.h"

struct record {
    errand_job job;
    int64_t number;        /* the end of its id */
    int64_t not_before_ms; /* or 0 */
    int64_t created_ms;
    struct shelf *shelf;
    GList in_shelf, in_archive;
    struct archive *archive; /* NULL until it has finished */
    errand_state outcome;    /* ERRAND_STATE_ANY until then */
    bool claimed;            /* out of its line; not so while it comes straight from its submit */
    bool awaited;
    char *error; /* of the attempt before */
    GSList *watchers;
};

static inline struct record *record_of(const errand_job *job) {
    return (struct record *)job;
}
