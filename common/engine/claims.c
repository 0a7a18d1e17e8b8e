#include "engine/claims.h"

#include "engine/limits.h"
#include "engine/station.h"

enum {
    AHEAD_BYTES = 4 << 20, /* of unstarted payloads, for all handlers together */
    AHEAD_JOBS = 16384,    /* likewise */
};

static void ask_for_work(const struct station *station, struct claim *claim, bool progressed) {
    size_t stations = station->engine->stations->len;
    size_t batch = station->settings->batch;
    size_t slots = station_free_slots(station);
    bool is_down = station->outage.cause;
    /* Places that another handler or admitted jobs keep busy are never seen free, so get in line
     * for one. */
    if (slots == 0 && progressed && !is_down &&
        (station->calls < station->slots || station->admitted.count > 0))
        slots = 1;

    size_t ahead = is_down ? 0 : MIN(station->window.ahead, AHEAD_JOBS / stations);
    size_t wanted = slots * batch + ahead;
    size_t bytes = MAX(AHEAD_BYTES / stations, station->unstarted < batch ? ERRAND_PAYLOAD_MAX : 0);
    if (station->unstarted >= wanted || station->unstarted_bytes >= bytes)
        return;
    claim->room = wanted - station->unstarted;
    claim->bytes = bytes - station->unstarted_bytes;
}

void claims_ask(struct engine *engine, struct trials *trials, struct claim *claims, bool progressed,
                int64_t now_ms) {
    const struct station *tried;
    bool holds_back = trials_hold_back(trials, engine, now_ms, &tried);
    for (guint i = 0; i < engine->stations->len; i++) {
        const struct station *station = engine->stations->pdata[i];
        struct claim *claim = &claims[i];
        *claim = (struct claim){.key_depth = 1 + station->window.key_depth,
                                .rate = station->settings->rate,
                                .is_isolated = station_is_isolated(station),
                                .health = station->published};
        /* In memory mode nobody else could run the jobs of a handler that is going. */
        if (station_is_stopping(station) || (station->is_retiring && engine->has_backlog))
            continue;
        if (station == tried) {
            claim->room = claim->bytes = claim->key_depth = 1;
            claim->is_trial = true;
        } else if (!holds_back || claim->is_isolated) {
            ask_for_work(station, claim, progressed);
        }
    }
}

void claims_receive(struct engine *engine, struct trials *trials, struct claim *claims,
                    int64_t now_ms) {
    trials_note_claims(trials, engine, claims, now_ms);
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        station_receive(station, &claims[i].jobs, now_ms);
        if (claims[i].is_trial)
            station->fill_by_ms = 0;
    }
}
