/* Winds the engine down: finish, then interrupt, then give up. */
#include "engine/calls.h"
#include "engine/dispatcher.h"
#include "job/clock.h"
#include "job/thread.h"
#include "schedules/schedules.h"

enum {
    INTERRUPTED_MS = 6000, /* a child process gets TERM, and KILL within five seconds */
    SETTLING_MS = 10000,
};

/* Memory mode has nowhere to leave jobs, so it runs all that fall due in time. */
static bool drain_memory(struct engine *engine, int64_t until_ms) {
    engine->empty_waiters++;
    uint64_t round = engine->round;
    engine_wake(engine);
    while (engine->last_empty_round <= round) {
        bool idle = engine->last_idle_round == engine->round && engine->round > round;
        int64_t next_in_ms = engine->store_next_ms - engine->settings->now_ms();
        if (idle && next_in_ms > until_ms - clock_steady_ms())
            break;
        if (!cond_wait_until(&engine->changed, &engine->lock, until_ms))
            break;
    }
    engine->empty_waiters--;
    return engine->last_empty_round > round;
}

static bool await_no_jobs(struct engine *engine, int64_t until_ms) {
    while (engine->held > 0 && cond_wait_until(&engine->changed, &engine->lock, until_ms))
        continue;
    return engine->held == 0;
}

static bool stop_jobs(struct engine *engine) {
    int64_t until_ms = clock_steady_ms() + engine->settings->await_termination_ms;
    bool whole = engine->settings->mode != MODE_MEMORY || drain_memory(engine, until_ms);
    engine->phase = PHASE_STOPPING;
    pthread_cond_broadcast(&engine->changed);

    uint64_t round = engine->round;
    engine_wake(engine);
    while (engine->round == round) /* a claim may still be on its way */
        pthread_cond_wait(&engine->changed, &engine->lock);
    if (await_no_jobs(engine, until_ms))
        return whole;

    calls_stop_all(engine);
    if (!await_no_jobs(engine, clock_steady_ms() + INTERRUPTED_MS))
        calls_abandon_all(engine);
    return false;
}

errand_status engine_shutdown(struct engine *engine) {
    if (!engine->dispatcher)
        return ERRAND_OK;
    schedules_stop(g_steal_pointer(&engine->schedules));

    pthread_mutex_lock(&engine->lock);
    bool whole = stop_jobs(engine);
    bool stuck = engine->calls.length > 0;
    pthread_mutex_unlock(&engine->lock);

    for (guint i = 0; i < engine->pools->len; i++) {
        const struct pool *pool = engine->pools->pdata[i];
        errand_executor_shutdown(pool->executor, true, stuck ? 0 : ERRAND_FOREVER);
    }
    engine->has_stuck_handler = stuck;
    if (stuck)
        job_await_store_calls();

    errand_status status =
        dispatcher_stop(g_steal_pointer(&engine->dispatcher), clock_steady_ms() + SETTLING_MS);
    if (status || whole)
        return status;
    return errand_fail(ERRAND_TIMED_OUT,
                       "some jobs did not finish within await-termination, and %s",
                       engine->settings->mode == MODE_MEMORY ? "are lost" : "will run again");
}
