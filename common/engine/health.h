/* What is wrong with a handler: its code cannot be reached, or a job runs unusually long. Every
 * function but notices_tell() needs the engine's lock. Times are by the steady clock. */
#pragma once

#include "engine/state.h"

/* Events that were found under the lock, to be told without it. */
GPtrArray *notices_create(void);
void notices_tell(const struct settings *settings, const GPtrArray *notices);

void health_note_reached(struct running_call *call);
void health_note_age(struct running_call *call, int64_t now_ms, GPtrArray *notices);
void health_note_end(struct running_call *call, int64_t run_ns, int64_t now_ms);
void health_end_outage(struct station *station);

/* The dispatcher's thread. Brings station->published up to date, and lets a probe go if it is time.
 * Returns when the next one may. */
int64_t health_review(struct station *station, int64_t now_ms, GPtrArray *notices);
