/* Starts one handler's program under keepers (keeper.h). For one thread at a time. */
#pragma once

#include "handlers/child/keeper.h"
#include "job/settings.h"

#include <errand/job.h>

struct launcher;

/* `handler` outlives it. */
errand_status launcher_create(const struct handler_settings *handler, struct launcher **out);
/* Every keeper must have been given back or closed. */
void launcher_destroy(struct launcher *launcher);

/* Starts the program on `streams`, and gives its keeper's socket. `job` sets the job's variables
 * and `argument` replaces "{}"; each may be NULL. */
errand_status launcher_run(struct launcher *launcher, const int streams[STREAMS],
                           const errand_job *job, const char *argument, int *keeper);

/* Takes back a keeper that has reported the end of its program. */
void launcher_reuse(struct launcher *launcher, int keeper);
