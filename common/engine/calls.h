/* A call of a handler, from its start to its verdicts. It is the same for every kind and mode: C
 * code is started on a pool thread (threads.c), and all other code on the loop.
 *
 * Every function needs the engine's lock. Times are by the steady clock. */
#pragma once

#include "engine/state.h"

/* Takes a place and the station's next jobs. NULL if none of those may start after all. */
struct running_call *call_begin_next(struct station *station, int64_t now_ms);
/* The same for one job that the station holds, whether or not there is a place. */
struct running_call *call_begin_job(struct station *station, errand_job *job, int64_t now_ms);

/* Runs C code on this thread, without the lock, and ends the call. Returns the time. */
int64_t call_run_here(struct running_call *call);
/* Gives its jobs their verdicts, and frees it. `now_ms` is by the wall clock. */
void call_end(struct running_call *call, int64_t ended_ns, int64_t now_ms);

/* Its timeout counts from `now_ms`, and if it has one, lasts `at_least_ms`. */
void call_set_deadline(struct running_call *call, int64_t now_ms, int64_t at_least_ms);

/* The call that this thread is inside, if it is one of this engine's; or NULL. Needs no lock. */
struct running_call *call_of_this_thread(const struct engine *engine);

/* Without the lock. Remembers which handlers that call is submitting jobs to. */
void call_note_submission(struct engine *engine, const struct submission *submission);

void call_stop(struct running_call *call, enum stop_reason reason);

/* Releases the jobs of handlers that will not return. */
void calls_abandon_all(struct engine *engine);

/* isolated.c */

/* Begins the isolated calls that the pool has room for. */
void calls_begin_isolated(struct pool *pool);
/* Has the loop start the call. It ends when its runner completes it. */
void call_start_on_loop(struct running_call *call);
/* The loop's side of that, without the lock. */
void calls_on_starter(struct chore *starter);
