/* A job's way through its handler's station. Every call needs the engine's lock. */
#pragma once

#include "engine/state.h"

/* Takes in claimed jobs, emptying the list. `now_ms` is by the steady clock, as it is below. */
void station_receive(struct station *station, struct job_list *jobs, int64_t now_ms);

/* Takes in one job that comes from its submit. It is then in none of the station's lists. */
void station_hold(struct station *station, errand_job *job);

/* Moves up to `room` jobs that may start to `jobs`, and says how many. */
size_t station_take(struct station *station, errand_job **jobs, size_t room, int64_t now_ms);

/* Passes on a job that has its verdict, and whichever jobs that lets start or sends back. */
void station_finish(struct station *station, errand_job *job);

/* Gives a verdict to a job that will not run here, and passes it on. */
void station_skip(struct station *station, errand_job *job);

/* Sends back the unstarted jobs that are unwanted or were claimed before `stale_ms`. */
void station_recall(struct station *station, int64_t stale_ms);

/* Sends back those in `admitted`. */
void station_recall_admitted(struct station *station);
