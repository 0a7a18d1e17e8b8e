/* What the producer writes to standard output. */
#pragma once

#include "options.h"

/* Fails if standard output is closed, so call it before cli_init() takes that descriptor. */
errand_status output_init(void);

/* What a submit gave. */
struct receipt {
    errand_id id;
    bool absorbed;
};

/* Both append to `out`. `status` is the future's, and `text` its result or its error. */
void output_id(GString *out, const struct options *options, const struct receipt *receipt);
void output_outcome(GString *out, const struct options *options, const struct receipt *receipt,
                    errand_status status, errand_result text);

/* Writes `out` and empties it. */
errand_status output_flush(GString *out);

/* ERRAND_FAILED, saying how many jobs did not succeed. */
errand_status output_refuse_failures(uint64_t failed, uint64_t total);
