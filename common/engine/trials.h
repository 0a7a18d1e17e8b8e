/* Finds the job that crashes workers. A suspect is tried while other C code is held back, so that a
 * crash can have no other cause. That lasts a few seconds at most: a longer trial goes on beside
 * the rest. Code outside the worker cannot crash it, and is never held back.
 *
 * For the dispatcher's thread, with the engine's lock. Times are by the steady clock. */
#pragma once

#include "engine/state.h"

struct trials {
    struct station *pending;   /* has a suspect in the store; or NULL */
    const errand_job *running; /* the latest one to be tried, until it ends; or NULL */
    int64_t running_since_ms;
    int64_t hold_since_ms; /* other jobs have been held back since then; or 0 */
    int64_t rest_until_ms; /* they have their turn until then */
};

/* Whether C handlers are held back. If so, sets `*tried` to the station that may claim a suspect.
 */
bool trials_hold_back(struct trials *trials, const struct engine *engine, int64_t now_ms,
                      const struct station **tried);

/* Learns from what the store answered, before the jobs are handed on. */
void trials_note_claims(struct trials *trials, struct engine *engine, const struct claim *claims,
                        int64_t now_ms);
void trials_note_finished(struct trials *trials, const struct job_list *finished);

static inline bool trials_are_on(const struct trials *trials) {
    return trials->pending || trials->hold_since_ms;
}
