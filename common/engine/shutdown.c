/* Winds the engine down: finish, then interrupt, then give up. */
#include "engine/calls.h"
#include "engine/dispatcher.h"
#include "job/clock.h"
#include "job/thread.h"
#include "schedules/schedules.h"

enum {
    INTERRUPTED_MS = 6000, /* a child process gets TERM, and KILL within five seconds */
    LEAVING_MS = 5000,     /* for threads that have nothing left to do */
    SETTLING_MS = 10000,   /* at least, for the store to take the last outcomes */
};

static bool has_outage(const struct engine *engine) {
    for (guint i = 0; i < engine->stations->len; i++)
        if (((const struct station *)engine->stations->pdata[i])->outage.cause)
            return true;
    return false;
}

/* Memory mode has nowhere to leave jobs, so it runs all that fall due in time. */
static bool drain_memory(struct engine *engine, int64_t until_ms) {
    engine->empty_waiters++;
    uint64_t round = engine->round;
    engine_wake(engine);
    while (engine->last_empty_round <= round && engine->last_stuck_round <= round) {
        bool idle = engine->last_idle_round == engine->round && engine->round > round;
        int64_t next_in_ms = engine->store_next_ms - engine->settings->now_ms();
        if (idle && !has_outage(engine) && next_in_ms > until_ms - clock_steady_ms())
            break;
        if (!cond_wait_until(&engine->changed, &engine->lock, until_ms))
            break;
    }
    engine->empty_waiters--;
    return engine->last_empty_round > round;
}

static bool is_quiet(const struct engine *engine) {
    return engine->held == 0 && engine->admissions == 0;
}

static bool has_no_threads(const struct engine *engine) {
    for (guint i = 0; i < engine->pools->len; i++) {
        const struct pool *pool = engine->pools->pdata[i];
        if (pool->threads > 0 || pool->thread_is_coming)
            return false;
    }
    return true;
}

static bool await(struct engine *engine, bool (*holds)(const struct engine *), int64_t until_ms) {
    while (!holds(engine) && cond_wait_until(&engine->changed, &engine->lock, until_ms))
        continue;
    return holds(engine);
}

static bool stop_jobs(struct engine *engine, int64_t until_ms) {
    bool whole = engine->has_backlog || drain_memory(engine, until_ms);
    engine->phase = PHASE_STOPPING;
    pthread_cond_broadcast(&engine->changed);

    uint64_t round = engine->round;
    engine_wake(engine);
    while (engine->round == round) /* a claim may still be on its way */
        pthread_cond_wait(&engine->changed, &engine->lock);
    if (await(engine, is_quiet, until_ms))
        return whole;

    for (GList *link = engine->calls.head; link; link = link->next)
        call_stop(link->data, STOP_RELEASE);
    if (!await(engine, is_quiet, clock_steady_ms() + INTERRUPTED_MS))
        calls_abandon_all(engine);
    return false;
}

/* The application's own tasks on these executors get what is left of the time. */
static bool stop_executors(const struct engine *engine, int64_t until_ms) {
    bool whole = true;
    for (guint i = 0; i < engine->pools->len; i++) {
        const struct pool *pool = engine->pools->pdata[i];
        int64_t left_ms =
            MAX(until_ms - clock_steady_ms(), engine->has_stuck_handler ? 0 : LEAVING_MS);
        if (pool->settings->is_borrowed ||
            !errand_executor_shutdown(pool->executor, false, left_ms))
            continue;
        errand_executor_shutdown(pool->executor, true, 0);
        whole = false;
    }
    return whole;
}

errand_status engine_shutdown(struct engine *engine) {
    int64_t until_ms = clock_steady_ms() + engine->settings->await_termination_ms;
    bool whole = true;
    schedules_stop(g_steal_pointer(&engine->schedules));
    pthread_mutex_lock(&engine->lock);
    if (engine->dispatcher)
        whole = stop_jobs(engine, until_ms);
    engine->has_stuck_handler = engine->calls.length > 0;
    pthread_mutex_unlock(&engine->lock);

    bool tasks_ended = stop_executors(engine, until_ms);
    pthread_mutex_lock(&engine->lock);
    if (!engine->has_stuck_handler)
        engine->has_stuck_handler = !await(engine, has_no_threads, clock_steady_ms() + LEAVING_MS);
    pthread_mutex_unlock(&engine->lock);

    errand_status status = ERRAND_OK;
    if (engine->dispatcher)
        status = dispatcher_stop(g_steal_pointer(&engine->dispatcher),
                                 MAX(until_ms, clock_steady_ms() + SETTLING_MS));
    if (status || (whole && tasks_ended))
        return status;
    if (whole)
        return errand_fail(ERRAND_TIMED_OUT, "some tasks did not finish within await-termination");
    return errand_fail(ERRAND_TIMED_OUT,
                       "some jobs did not finish within await-termination, and %s",
                       engine->has_backlog ? "will run again" : "are lost");
}
