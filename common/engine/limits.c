#include "engine/limits.h"

bool pool_is_stalled_for(const struct station *station, int size) {
    return station->calls == 0 && station->pool->old_calls >= size;
}

static int free_in_pool(const struct station *station, int size) {
    const struct pool *pool = station->pool;
    int free = size - (pool->calls - pool->waiting_calls);
    return free <= 0 && pool_is_stalled_for(station, size) ? 1 : free;
}

/* If every taker waits for this handler's jobs, none would ever give a permit back. */
static int free_permits(const struct station *station) {
    const struct permits *permits = station->permits;
    int free = permits->limit - permits->taken;
    return free <= 0 && station->lent_slots > 0 && permits->waiting == permits->taken ? 1 : free;
}

int station_free_slots(const struct station *station) {
    int free = MIN(station->slots + station->lent_slots - station->calls,
                   free_in_pool(station, station->pool->size));
    if (station->permits)
        free = MIN(free, free_permits(station));
    if (station->outage.cause)
        free = MIN(free, !station->outage.is_probing && station->outage.probe_at_ms == 0);
    return MAX(free, 0);
}

bool station_is_plain(const struct station *station) {
    const struct handler_settings *handler = station->settings;
    return !handler->uses && !handler->concurrency && !handler->rate.count && handler->batch == 1;
}

bool station_may_take_admitted(const struct station *station) {
    return station->admitted.count > 0 && free_in_pool(station, station->pool->width) > 0;
}

static bool has_work_and_room(const struct station *station) {
    size_t enough = station->fill_by_ms ? (size_t)station->settings->batch : 1;
    return (station->ready.count >= enough || station_may_take_admitted(station)) &&
           station_free_slots(station) > 0 && !station_is_stopping(station);
}

/* The one with fewer calls, so that a slow one cannot keep every place; else the one whose last
 * turn is longer ago. */
static bool goes_before(const struct station *station, const struct station *other) {
    return station->calls != other->calls ? station->calls < other->calls
                                          : station->last_turn < other->last_turn;
}

/* Whoever frees the last place or permit could always take it again before another thread had
 * woken. So it leaves that to a rival whose turn it is, and whose call would begin on another
 * thread. */
static bool must_yield(const struct station *station) {
    const struct pool *pool = station->pool;
    bool is_last_permit = station->permits && free_permits(station) <= 1;
    bool is_last_place =
        pool->has_in_process && station_is_isolated(station) &&
        free_in_pool(station, station->admitted.count ? pool->width : pool->size) <= 1;
    if (!is_last_permit && !is_last_place)
        return false;
    const GPtrArray *stations = pool->engine->stations;
    for (guint i = 0; i < stations->len; i++) {
        const struct station *rival = stations->pdata[i];
        bool shares_permit = is_last_permit && rival->permits == station->permits;
        bool competes = rival->pool != pool
                            ? shares_permit
                            : (shares_permit || is_last_place) && station_is_isolated(station) &&
                                  !station_is_isolated(rival);
        if (competes && goes_before(rival, station) && has_work_and_room(rival))
            return true;
    }
    return false;
}

bool station_can_call(const struct station *station) {
    return has_work_and_room(station) && !must_yield(station);
}

struct station *pool_next_station(const struct pool *pool, bool isolated) {
    struct station *best = NULL;
    for (guint i = 0; i < pool->stations->len; i++) {
        struct station *station = pool->stations->pdata[i];
        if (station->ready.count + station->admitted.count > 0 &&
            station_is_isolated(station) == isolated && station_can_call(station) &&
            (!best || goes_before(station, best)))
            best = station;
    }
    return best;
}
