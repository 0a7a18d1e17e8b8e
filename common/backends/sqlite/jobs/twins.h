/* What becomes of a submit whose unique key an earlier job has, its twin.
 *
 * The twin absorbs it if it is still to run, or to run again, at every handler. It is then due no
 * later than the submit would have been. Otherwise the submit is a new job, which each handler runs
 * after the twin (see worker/turns.c).
 *
 * A schedule's ticks are all alike, so they are absorbed at each handler by itself. Or they would
 * pile up at a slow handler whenever a quick one shares its queue. */
#pragma once

#include "backends/sqlite/jobs/recipients.h"

/* `twin` is the latest job with the key, and its row and spans are written. If it does not
 * absorb a tick, some recipients may be left with a `stand_in`. */
bool twin_absorbs(struct recipients *recipients, int64_t twin, const errand_request *request,
                  bool is_tick);
