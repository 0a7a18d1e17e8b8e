#include "engine/dispatcher.h"

#include "engine/claims.h"
#include "engine/events.h"
#include "engine/health.h"
#include "engine/limits.h"
#include "engine/metrics.h"
#include "engine/progress.h"
#include "engine/reload.h"
#include "engine/station.h"
#include "engine/threads.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

enum {
    BUSY_ROUND_MS = 2,    /* the longest sleep while claimed jobs wait to start, */
    EMPTY_ROUND_MS = 25,  /* while someone waits for other workers or for a trial, */
    IDLE_ROUND_MS = 1000, /* and at all, in case the wall clock has stepped */
    STALE_MS = 250,       /* a job that has not started by then goes back for any worker to take */
    FROZEN_MS = 10000,    /* a round that took this long may have outlasted the worker's lease */
    FAILURE_PAUSE_MS = 50,
    FAILURE_REPORT_MS = 2000, /* shorter trouble is ordinary contention */
};

struct dispatcher {
    struct engine *engine;
    pthread_t thread;
    struct exchange exchange;
    struct trials trials;
    int64_t round_began_ms, next_recall_ms, next_probe_ms;
    int64_t failing_since_ms;   /* or 0 */
    char *failure;              /* the one last reported, while it lasts */
    _Atomic int64_t quit_by_ms; /* 0 until told to stop */
};

static void recall(struct dispatcher *dispatcher, int64_t now_ms) {
    struct engine *engine = dispatcher->engine;
    bool asked = atomic_exchange(&engine->recall_wanted, false);
    if (engine->phase != PHASE_STOPPING && !asked && now_ms < dispatcher->next_recall_ms)
        return;
    dispatcher->next_recall_ms = now_ms + STALE_MS / 2;
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        size_t before = station->unstarted;
        bool stopping = station_is_stopping(station);
        bool takes_all = stopping || (station->is_retiring && engine->has_backlog);
        if (before > 0)
            station_recall(station, takes_all ? INT64_MAX : now_ms - STALE_MS);
        if (stopping)
            station_recall_admitted(station);
        if (station->unstarted < before)
            station->window = (struct window){0};
    }
}

static bool has_unstarted(const struct station *station) {
    return station->unstarted + station->admitted.count > 0;
}

static void review(struct station *station, int64_t now_ms) {
    if (station->window.recent_jobs > 0)
        station->progress_ms = now_ms;
    else if (has_unstarted(station) && now_ms - station->progress_ms >= BUSY_ROUND_MS)
        station->window.jobs_are_tiny = false; /* evidently not this one */
    window_adapt(&station->window, station->slots);
    lanes_reopen(&station->lanes);
}

/* Collects the verdicts and asks for more jobs. Returns the number of this round. */
static uint64_t prepare(struct dispatcher *dispatcher) {
    struct engine *engine = dispatcher->engine;
    struct exchange *exchange = &dispatcher->exchange;
    g_autoptr(GPtrArray) notices = notices_create();
    int64_t now_ms = dispatcher->round_began_ms = clock_steady_ms();

    pthread_mutex_lock(&engine->lock);
    bool progressed = engine->finished.count > 0;
    recall(dispatcher, now_ms);
    struct job_list finished = {0};
    job_list_append(&finished, &engine->finished);
    GHashTable *progress = g_steal_pointer(&engine->progress);
    trials_note_finished(&dispatcher->trials, &finished);
    dispatcher->next_probe_ms = INT64_MAX;
    for (guint i = 0; i < engine->stations->len; i++) {
        review(engine->stations->pdata[i], now_ms);
        int64_t probe_ms = health_review(engine->stations->pdata[i], now_ms, notices);
        dispatcher->next_probe_ms = MIN(dispatcher->next_probe_ms, probe_ms);
    }
    exchange->claims = g_renew(struct claim, exchange->claims, engine->stations->len);
    claims_ask(engine, &dispatcher->trials, exchange->claims, progressed, now_ms);
    exchange->ask_if_empty = engine->empty_waiters > 0 && engine->held == 0;
    uint64_t round = ++engine->round;
    pthread_mutex_unlock(&engine->lock);

    metrics_observe(engine, &finished);
    events_tell(engine->settings, &finished);
    notices_tell(engine->settings, notices);
    progress_store(engine->backend, progress);
    job_list_append(&exchange->settled, &finished);
    exchange->next_ms = INT64_MAX;
    exchange->empty = false;
    exchange->retries_left = 0;
    return round;
}

static void note_outcome(struct dispatcher *dispatcher, errand_status status) {
    const struct settings *settings = dispatcher->engine->settings;
    if (status == ERRAND_OK) {
        if (dispatcher->failure)
            report(settings, ERRAND_LEVEL_INFO, "store", "working again");
        g_clear_pointer(&dispatcher->failure, g_free);
        dispatcher->failing_since_ms = 0;
        return;
    }
    if (!dispatcher->failing_since_ms)
        dispatcher->failing_since_ms = clock_steady_ms();
    if (clock_steady_ms() - dispatcher->failing_since_ms >= FAILURE_REPORT_MS &&
        g_strcmp0(dispatcher->failure, errand_last_error()) != 0) {
        g_free(dispatcher->failure);
        dispatcher->failure = g_strdup(errand_last_error());
        report(settings, ERRAND_LEVEL_ERROR, "store", "%s; trying on", dispatcher->failure);
    }
}

/* Whether it has jobs that should start within moments, or else go back. */
static bool is_busy(const struct station *station, int64_t now_ms) {
    return has_unstarted(station) && !station->outage.cause &&
           (now_ms - station->progress_ms <= BUSY_ROUND_MS || station->engine->has_backlog ||
            station->fill_by_ms || station_can_call(station));
}

static int64_t longest_sleep_ms(const struct dispatcher *dispatcher, int64_t now_ms) {
    const struct engine *engine = dispatcher->engine;
    for (guint i = 0; i < engine->stations->len; i++)
        if (is_busy(engine->stations->pdata[i], now_ms))
            return BUSY_ROUND_MS;
    if (dispatcher->failing_since_ms)
        return FAILURE_PAUSE_MS;
    return engine->empty_waiters > 0 || trials_are_on(&dispatcher->trials) ? EMPTY_ROUND_MS
                                                                           : IDLE_ROUND_MS;
}

/* Whether some handler has been down for a while, and no other has anything to do. */
static bool is_stuck(const struct dispatcher *dispatcher, int64_t now_ms, int64_t store_sleep_ms) {
    const GPtrArray *stations = dispatcher->engine->stations;
    bool has_lost_cause = false;
    for (guint i = 0; i < stations->len; i++) {
        const struct station *station = stations->pdata[i];
        bool is_lost =
            station->outage.cause && now_ms - station->outage.since_ms >= RETRY_HORIZON_MS;
        if (!is_lost && (station->held > 0 || station->outage.cause))
            return false;
        has_lost_cause |= is_lost;
    }
    return has_lost_cause && store_sleep_ms > RETRY_HORIZON_MS && !dispatcher->failing_since_ms &&
           dispatcher->engine->finished.count == 0;
}

static void note_idleness(const struct dispatcher *dispatcher, uint64_t round) {
    struct engine *engine = dispatcher->engine;
    const struct exchange *exchange = &dispatcher->exchange;
    engine->store_next_ms = exchange->next_ms;
    if (!exchange->ask_if_empty || engine->held > 0 || engine->finished.count > 0)
        return;
    engine->last_idle_round = round;
    if (exchange->empty) {
        engine->last_empty_round = round;
        engine->retries_left = exchange->retries_left;
    }
}

/* Starts what was claimed. Returns when the next round is due. */
static int64_t conclude(struct dispatcher *dispatcher, uint64_t round) {
    struct engine *engine = dispatcher->engine;
    struct exchange *exchange = &dispatcher->exchange;
    int64_t now_ms = clock_steady_ms();
    int64_t store_sleep_ms = MAX(exchange->next_ms, 0) - engine->settings->now_ms();
    bool was_frozen = now_ms - dispatcher->round_began_ms > FROZEN_MS;

    pthread_mutex_lock(&engine->lock);
    if (!dispatcher->failing_since_ms)
        claims_receive(engine, &dispatcher->trials, exchange->claims,
                       was_frozen ? dispatcher->round_began_ms : now_ms);
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        if (station->fill_by_ms <= now_ms)
            station->fill_by_ms = 0;
    }
    for (guint i = 0; i < engine->pools->len; i++) {
        pool_pump(engine->pools->pdata[i]);
        pool_outnumber_waiters(engine->pools->pdata[i]);
    }

    note_idleness(dispatcher, round);
    if (engine->empty_waiters > 0 && is_stuck(dispatcher, now_ms, store_sleep_ms))
        engine->last_stuck_round = round;
    if (engine->empty_waiters > 0 || engine->interrupted || engine->phase == PHASE_STOPPING)
        pthread_cond_broadcast(&engine->changed);
    int64_t sleep_ms = longest_sleep_ms(dispatcher, now_ms);
    engine->rounds_are_frequent = sleep_ms == BUSY_ROUND_MS;
    if (!engine->rounds_are_frequent && engine->finished.count > 0)
        engine_wake(engine);
    int64_t until_ms = now_ms + MIN(sleep_ms, store_sleep_ms);
    pthread_mutex_unlock(&engine->lock);
    return MIN(until_ms, dispatcher->next_probe_ms);
}

static void *run(void *argument) {
    struct dispatcher *dispatcher = argument;
    struct engine *engine = dispatcher->engine;
    for (;;) {
        int64_t quit_by_ms = dispatcher->quit_by_ms;
        uint64_t round = prepare(dispatcher);
        note_outcome(dispatcher,
                     engine->backend->ops->exchange(engine->backend, &dispatcher->exchange));
        int64_t until_ms = conclude(dispatcher, round);
        bool has_settled = dispatcher->exchange.settled.count == 0;
        if (quit_by_ms && (has_settled || clock_steady_ms() >= quit_by_ms))
            return NULL;
        if (engine->layout_is_changing)
            reload_between_rounds(engine, has_settled);
        alarm_sleep(&engine->alarm, until_ms);
    }
}

static void dispatcher_destroy(struct dispatcher *dispatcher) {
    job_list_destroy_jobs(&dispatcher->exchange.settled);
    g_free(dispatcher->exchange.claims);
    g_free(dispatcher->failure);
    g_free(dispatcher);
}

errand_status dispatcher_start(struct engine *engine, struct dispatcher **out) {
    struct dispatcher *dispatcher = g_new0(struct dispatcher, 1);
    dispatcher->engine = engine;
    errand_status status = thread_create(&dispatcher->thread, "errand-dispatch", run, dispatcher);
    if (status)
        dispatcher_destroy(dispatcher);
    else
        *out = dispatcher;
    return status;
}

errand_status dispatcher_stop(struct dispatcher *dispatcher, int64_t until_ms) {
    dispatcher->quit_by_ms = until_ms;
    engine_wake(dispatcher->engine);
    pthread_join(dispatcher->thread, NULL);
    errand_status status = ERRAND_OK;
    if (dispatcher->exchange.settled.count > 0)
        status = errand_fail(ERRAND_UNAVAILABLE,
                             "the outcomes of %zu jobs could not be recorded, so they will run "
                             "again: %s",
                             dispatcher->exchange.settled.count,
                             dispatcher->failure ? dispatcher->failure : "the store is busy");
    dispatcher_destroy(dispatcher);
    return status;
}
