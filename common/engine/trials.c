#include "engine/trials.h"

#include "engine/limits.h"

enum {
    CLEARING_MS = 2000, /* how long a suspect waits for other jobs to end */
    ALONE_MS = 1000,    /* how long it then has the worker to itself */
    HOLD_MS = 3000,     /* no trial begins once the others have been held back this long, */
    REST_MS = 1000,     /* until they have had this long */
};

static size_t held_in_process(const struct engine *engine) {
    size_t held = 0;
    for (guint i = 0; i < engine->stations->len; i++) {
        const struct station *station = engine->stations->pdata[i];
        held += station_is_isolated(station) ? 0 : station->held;
    }
    return held;
}

/* Most suspects only happened to be running, so their first trials may overlap. One that has been
 * through a crash since is tried beside no other, or they would all share the blame for the next.
 */
static bool may_try_next(const struct trials *trials) {
    return trials->pending && !(trials->running && trials->running->crashes > 0);
}

bool trials_hold_back(struct trials *trials, const struct engine *engine, int64_t now_ms,
                      const struct station **tried) {
    *tried = NULL;
    if (trials->pending && trials->pending->is_retiring)
        trials->pending = NULL;
    if (trials->running && now_ms - trials->running_since_ms < ALONE_MS)
        return true;
    bool has_lasted = trials->hold_since_ms && now_ms - trials->hold_since_ms >= HOLD_MS;
    if (has_lasted)
        trials->rest_until_ms = now_ms + REST_MS;
    if (now_ms < trials->rest_until_ms || !may_try_next(trials)) {
        trials->hold_since_ms = 0;
        return false;
    }
    if (!trials->hold_since_ms)
        trials->hold_since_ms = now_ms;
    bool is_clear = held_in_process(engine) == 0 || now_ms - trials->hold_since_ms >= CLEARING_MS;
    *tried = is_clear && station_free_slots(trials->pending) > 0 ? trials->pending : NULL;
    return true;
}

void trials_note_claims(struct trials *trials, struct engine *engine, const struct claim *claims,
                        int64_t now_ms) {
    struct station *pending = NULL;
    for (guint i = 0; i < engine->stations->len; i++) {
        const struct claim *claim = &claims[i];
        struct station *station = engine->stations->pdata[i];
        if (claim->is_trial && claim->jobs.first) {
            trials->running = claim->jobs.first;
            trials->running_since_ms = now_ms;
        }
        if (claim->has_suspect && !pending && !station->is_retiring)
            pending = station;
    }
    if (pending != trials->pending)
        engine_wake(engine);
    trials->pending = pending;
}

void trials_note_finished(struct trials *trials, const struct job_list *finished) {
    for (const errand_job *job = finished->first; job && trials->running; job = job->next)
        if (job == trials->running)
            trials->running = NULL;
}
