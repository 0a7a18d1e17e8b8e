#include "engine/claims.h"

#include "engine/station.h"

enum {
    AHEAD_BYTES = 4 << 20, /* of unstarted payloads, for all handlers together */
    AHEAD_JOBS = 16384,    /* likewise */
    CLEARING_MS = 5000,    /* how long a suspect waits for other jobs to finish */
};

static void ask_for_work(const struct station *station, struct claim *claim, bool progressed) {
    size_t stations = station->pool->engine->stations->len;
    size_t batch = station->settings->batch;
    size_t slots = station_free_slots(station);
    /* Threads that another handler keeps busy are never seen free, so get in line for one. */
    if (slots == 0 && progressed && station->calls < station->slots)
        slots = 1;

    size_t wanted = slots * batch + MIN(station->window.ahead, AHEAD_JOBS / stations);
    size_t bytes = MAX(AHEAD_BYTES / stations, station->unstarted < batch ? ERRAND_PAYLOAD_MAX : 0);
    if (station->unstarted >= wanted || station->unstarted_bytes >= bytes)
        return;
    claim->room = wanted - station->unstarted;
    claim->bytes = bytes - station->unstarted_bytes;
}

void claims_ask(struct engine *engine, const struct trials *trials, struct claim *claims,
                bool progressed, int64_t now_ms) {
    bool waited_enough = now_ms - trials->pending_since_ms >= CLEARING_MS;
    bool can_try = trials->pending && station_free_slots(trials->pending) > 0;
    bool clearing = trials->pending && (can_try || !waited_enough);

    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        claims[i] = (struct claim){.key_depth = 1 + station->window.key_depth};
        claims[i].rate = station->settings->rate;
        if (engine->phase == PHASE_STOPPING || trials->running)
            continue;
        if (!clearing)
            ask_for_work(station, &claims[i], progressed);
        else if (station == trials->pending && can_try && (engine->held == 0 || waited_enough))
            claims[i] = (struct claim){.room = 1,
                                       .bytes = 1,
                                       .key_depth = 1,
                                       .rate = station->settings->rate,
                                       .is_trial = true};
    }
}

void claims_receive(struct engine *engine, struct trials *trials, struct claim *claims,
                    int64_t now_ms) {
    struct station *pending = NULL;
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        struct claim *claim = &claims[i];
        if (claim->is_trial)
            trials->running = claim->jobs.first;
        if (claim->has_suspect && !pending)
            pending = station;
        if (claim->is_trial && !trials->running && !claim->has_suspect)
            engine_wake(engine); /* another worker took the suspect */
        station_receive(station, &claim->jobs, now_ms);
        if (claim->is_trial)
            station->fill_by_ms = 0;
    }
    if (pending && !trials->pending) {
        trials->pending_since_ms = now_ms;
        engine_wake(engine);
    }
    trials->pending = pending;
}

void claims_note_finished(struct trials *trials, const struct job_list *finished) {
    for (const errand_job *job = finished->first; job && trials->running; job = job->next)
        if (job == trials->running)
            trials->running = NULL;
}
