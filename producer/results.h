/* For --wait: prints each job's outcome in the order submitted, on a thread of its own. */
#pragma once

#include "options.h"

struct results;

errand_status results_create(errand *e, const struct options *options, struct results **out);

/* In memory mode this waits while too many outcomes are unprinted. */
errand_status results_add(struct results *results, const errand_id *ids, const bool *absorbed,
                          size_t count);

/* Waits for the rest, or for an interrupt, and frees `results`. ERRAND_FAILED if a job died, except
 * in memory mode, where local_run() counts those of every handler.
 * ERRAND_TOO_LARGE if the only trouble is a result that was not kept. */
errand_status results_close(struct results *results);
