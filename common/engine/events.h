/* Tells the listener of each verdict. */
#pragma once

#include "job/job.h"

/* For jobs about to be settled. Call without the engine's lock. */
void events_tell(const struct settings *settings, const struct job_list *jobs);
