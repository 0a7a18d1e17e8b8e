#include "engine/dispatcher.h"

#include "engine/calls.h"
#include "engine/claims.h"
#include "engine/events.h"
#include "engine/metrics.h"
#include "engine/station.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

enum {
    BUSY_ROUND_MS = 2,    /* the longest sleep while claimed jobs wait to start, */
    EMPTY_ROUND_MS = 25,  /* while someone waits for other workers to finish, */
    IDLE_ROUND_MS = 1000, /* and at all, in case the wall clock has stepped */
    STALE_MS = 250,       /* a job that has not started by then goes back for any worker to take */
    FAILURE_PAUSE_MS = 50,
    FAILURE_REPORT_MS = 2000, /* shorter trouble is ordinary contention */
};

struct dispatcher {
    struct engine *engine;
    pthread_t thread;
    struct exchange exchange;
    struct trials trials;
    int64_t next_recall_ms;
    int64_t failing_since_ms;   /* or 0 */
    char *failure;              /* the one last reported, while it lasts */
    _Atomic int64_t quit_by_ms; /* 0 until told to stop */
};

static void recall(struct dispatcher *dispatcher, int64_t now_ms) {
    struct engine *engine = dispatcher->engine;
    bool stopping = engine->phase == PHASE_STOPPING;
    bool asked = atomic_exchange(&engine->recall_wanted, false);
    if (!stopping && !asked && now_ms < dispatcher->next_recall_ms)
        return;
    dispatcher->next_recall_ms = now_ms + STALE_MS / 2;
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        size_t before = station->unstarted;
        if (before > 0)
            station_recall(station, stopping ? INT64_MAX : now_ms - STALE_MS);
        if (station->unstarted < before)
            station->window = (struct window){0};
    }
}

static void review(struct station *station, int64_t now_ms) {
    if (station->window.recent_jobs > 0)
        station->progress_ms = now_ms;
    else if (station->unstarted > 0 && now_ms - station->progress_ms >= BUSY_ROUND_MS)
        station->window.jobs_are_tiny = false; /* evidently not this one */
    window_adapt(&station->window, station->slots);
    lanes_reopen(&station->lanes);
}

/* Collects the verdicts and asks for more jobs. Returns the number of this round. */
static uint64_t prepare(struct dispatcher *dispatcher) {
    struct engine *engine = dispatcher->engine;
    struct exchange *exchange = &dispatcher->exchange;
    int64_t now_ms = clock_steady_ms();

    pthread_mutex_lock(&engine->lock);
    bool progressed = engine->finished.count > 0;
    recall(dispatcher, now_ms);
    struct job_list finished = {0};
    job_list_append(&finished, &engine->finished);
    claims_note_finished(&dispatcher->trials, &finished);
    for (guint i = 0; i < engine->stations->len; i++)
        review(engine->stations->pdata[i], now_ms);
    claims_ask(engine, &dispatcher->trials, exchange->claims, progressed, now_ms);
    exchange->ask_if_empty = engine->empty_waiters > 0 && engine->held == 0;
    uint64_t round = ++engine->round;
    pthread_mutex_unlock(&engine->lock);

    metrics_observe(engine, &finished);
    events_tell(engine->settings, &finished);
    job_list_append(&exchange->settled, &finished);
    exchange->next_ms = INT64_MAX;
    exchange->empty = false;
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

static int64_t longest_sleep_ms(const struct dispatcher *dispatcher) {
    const struct engine *engine = dispatcher->engine;
    for (guint i = 0; i < engine->stations->len; i++)
        if (((const struct station *)engine->stations->pdata[i])->unstarted > 0)
            return BUSY_ROUND_MS;
    if (dispatcher->failing_since_ms)
        return FAILURE_PAUSE_MS;
    return engine->empty_waiters > 0 ? EMPTY_ROUND_MS : IDLE_ROUND_MS;
}

/* Starts what was claimed. Returns when the next round is due. */
static int64_t conclude(struct dispatcher *dispatcher, uint64_t round) {
    struct engine *engine = dispatcher->engine;
    struct exchange *exchange = &dispatcher->exchange;
    int64_t now_ms = clock_steady_ms();
    int64_t store_sleep_ms = MAX(exchange->next_ms, 0) - engine->settings->now_ms();

    pthread_mutex_lock(&engine->lock);
    if (!dispatcher->failing_since_ms)
        claims_receive(engine, &dispatcher->trials, exchange->claims, now_ms);
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        if (station->fill_by_ms <= now_ms)
            station->fill_by_ms = 0;
    }
    for (guint i = 0; i < engine->pools->len; i++)
        calls_pump(engine->pools->pdata[i]);

    engine->store_next_ms = exchange->next_ms;
    if (exchange->ask_if_empty && engine->held == 0 && engine->finished.count == 0) {
        engine->last_idle_round = round;
        if (exchange->empty)
            engine->last_empty_round = round;
    }
    if (engine->empty_waiters > 0 || engine->interrupted || engine->phase == PHASE_STOPPING)
        pthread_cond_broadcast(&engine->changed);

    int64_t until_ms = now_ms + MIN(longest_sleep_ms(dispatcher), store_sleep_ms);
    int64_t deadline_ms = calls_enforce_timeouts(engine, now_ms);
    engine->sleeps_until_ms = until_ms = MIN(until_ms, deadline_ms);
    pthread_mutex_unlock(&engine->lock);
    return until_ms;
}

static void *run(void *argument) {
    struct dispatcher *dispatcher = argument;
    struct backend *backend = dispatcher->engine->backend;
    for (;;) {
        int64_t quit_by_ms = dispatcher->quit_by_ms;
        uint64_t round = prepare(dispatcher);
        errand_status status = backend->ops->exchange(backend, &dispatcher->exchange);
        note_outcome(dispatcher, status);
        int64_t until_ms = conclude(dispatcher, round);
        if (quit_by_ms &&
            (dispatcher->exchange.settled.count == 0 || clock_steady_ms() >= quit_by_ms))
            return NULL;
        alarm_sleep(&dispatcher->engine->alarm, until_ms);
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
    dispatcher->exchange.claims = g_new0(struct claim, engine->stations->len);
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
