#include "engine/calls.h"

#include "engine/decide.h"
#include "engine/intake.h"
#include "engine/station.h"
#include "job/clock.h"

static void begin(struct call *call) {
    struct station *station = call->station;
    struct engine *engine = station->pool->engine;
    station->calls++;
    station->last_turn = ++engine->turns;
    station->pool->calls++;
    if (station->free_permits)
        --*station->free_permits;
    for (size_t i = 0; i < call->count; i++)
        atomic_store_explicit(&call->jobs[i]->attempt.started, true, memory_order_relaxed);
    call->link.data = call;
    g_queue_push_tail_link(&engine->calls, &call->link);

    int64_t timeout_ms = station->settings->timeout_ms;
    call->deadline_ms = timeout_ms ? clock_steady_ms() + timeout_ms + 1 : INT64_MAX;
    if (call->deadline_ms < engine->sleeps_until_ms)
        engine_wake(engine);
}

static void judge(errand_job *job, int64_t run_ns, int64_t now_ms) {
    job->attempt.ran = true;
    job->attempt.run_ns = run_ns;
    job->attempt.finished_ms = now_ms;
    job->attempt.started_ms = now_ms - run_ns / 1000000;
    job->attempt.verdict =
        decide(job, now_ms, job->attempt.outcome == ERRAND_DONE ? 0 : g_random_double());
    explain_failure(job);
}

static void return_permit(struct station *station) {
    GPtrArray *pools = station->pool->engine->pools;
    if (++*station->free_permits > 2) /* nobody was waiting for one, or standing back */
        return;
    for (guint i = 0; i < pools->len; i++)
        if (pools->pdata[i] != station->pool) /* this thread looks after its own */
            calls_pump(pools->pdata[i]);
}

static void end(struct call *call, int64_t run_ns, int64_t now_ms) {
    struct station *station = call->station;
    struct engine *engine = station->pool->engine;
    g_queue_unlink(&engine->calls, &call->link);
    if (call->abandoned)
        return;
    station->calls--;
    station->pool->calls--;
    station->pool->completed += call->count;
    window_record(&station->window, call->count, run_ns);
    for (size_t i = 0; i < call->count; i++) {
        judge(call->jobs[i], run_ns, now_ms);
        station_finish(station, call->jobs[i]);
    }

    if (station->free_permits)
        return_permit(station);

    /* While plenty is left, outcomes gather until the dispatcher's next round. */
    if (station->unstarted <= station->window.ahead / 2)
        engine_wake(engine);
}

/* Entered and left with the lock held. */
static void make_call(struct station *station, errand_job **jobs, size_t count) {
    struct engine *engine = station->pool->engine;
    struct call call = {.station = station, .jobs = jobs, .count = count};
    begin(&call);
    calls_pump(station->pool);
    pthread_mutex_unlock(&engine->lock);

    int64_t started_ns = clock_steady_ns();
    station->runner.run(jobs, count, station->runner.state);
    int64_t run_ns = clock_steady_ns() - started_ns;
    int64_t now_ms = engine->settings->now_ms();

    pthread_mutex_lock(&engine->lock);
    end(&call, run_ns, now_ms);
}

static struct station *next_station(struct pool *pool) {
    struct station *best = NULL;
    for (guint i = 0; i < pool->stations->len; i++) {
        struct station *station = pool->stations->pdata[i];
        if (station->ready.count == 0)
            continue;
        if (station_can_call(station) && (!best || station_goes_before(station, best)))
            best = station;
    }
    return best;
}

static bool reuses_threads(const struct pool *pool) {
    return pool->settings->options.strategy != ERRAND_STRATEGY_THREAD_PER_TASK;
}

static void work(struct pool *pool) {
    for (struct station *station; (station = next_station(pool));) {
        errand_job *single;
        int batch = station->settings->batch;
        g_autofree errand_job **several = batch > 1 ? g_new(errand_job *, batch) : NULL;
        errand_job **jobs = several ? several : &single;
        size_t count = station_take(station, jobs);
        if (count > 0)
            make_call(station, jobs, count);
        /* Posted jobs get their turn, and each comes here afterwards. */
        if (pool->posted > 0 || !reuses_threads(pool))
            break;
    }
    calls_pump(pool);
}

static errand_status thread_arrives(void *argument, void **value) {
    (void)value;
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->engine->lock);
    pool->thread_is_coming = false;
    work(pool);
    pthread_mutex_unlock(&pool->engine->lock);
    return ERRAND_OK;
}

static void thread_is_not_coming(void *argument) {
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->engine->lock);
    pool->thread_is_coming = false;
    pthread_mutex_unlock(&pool->engine->lock);
}

static bool wants_thread(const struct station *station) {
    return station_can_call(station) && !(station->window.jobs_are_tiny && station->calls > 0);
}

void calls_pump(struct pool *pool) {
    for (guint i = 0; i < pool->stations->len && !pool->thread_is_coming; i++) {
        if (!wants_thread(pool->stations->pdata[i]))
            continue;
        /* If it is refused, the dispatcher asks again in a moment. */
        errand_task task = {thread_arrives, pool, thread_is_not_coming};
        pool->thread_is_coming = errand_executor_offer(pool->executor, task) == ERRAND_OK;
        return;
    }
}

static errand_status run_posted(void *argument, void **value) {
    (void)value;
    errand_job *job = argument;
    struct station *station = job->attempt.station;
    struct pool *pool = station->pool;
    struct engine *engine = pool->engine;
    pthread_mutex_lock(&engine->lock);
    pool->posted--;
    if (engine->phase == PHASE_STOPPING)
        station_skip(station, job);
    else
        make_call(station, &job, 1);
    /* Under caller-runs this may be the submitter, which must not be kept for other jobs. */
    if (intake_is_submitting() || !reuses_threads(pool))
        calls_pump(pool);
    else
        work(pool);
    pthread_mutex_unlock(&engine->lock);
    return ERRAND_OK;
}

static void drop_posted(void *argument) {
    errand_job *job = argument;
    struct station *station = job->attempt.station;
    pthread_mutex_lock(&station->pool->engine->lock);
    station->pool->posted--;
    if (station->pool->engine->phase == PHASE_STOPPING)
        station_skip(station, job);
    else
        intake_discard(job);
    pthread_mutex_unlock(&station->pool->engine->lock);
}

errand_task calls_task_for(errand_job *job) {
    return (errand_task){run_posted, job, drop_posted};
}

static void stop_call(struct call *call, enum stop_reason reason) {
    call->deadline_ms = INT64_MAX;
    for (size_t i = 0; i < call->count; i++)
        job_stop(call->jobs[i], reason);
}

int64_t calls_enforce_timeouts(struct engine *engine, int64_t now_ms) {
    int64_t next_ms = INT64_MAX;
    for (GList *link = engine->calls.head; link; link = link->next) {
        struct call *call = link->data;
        if (call->deadline_ms <= now_ms)
            stop_call(call, STOP_TIMEOUT);
        next_ms = MIN(next_ms, call->deadline_ms);
    }
    return next_ms;
}

void calls_stop_all(struct engine *engine) {
    for (GList *link = engine->calls.head; link; link = link->next)
        stop_call(link->data, STOP_RELEASE);
}

void calls_abandon_all(struct engine *engine) {
    for (GList *link = engine->calls.head; link; link = link->next) {
        struct call *call = link->data;
        call->abandoned = true;
        for (size_t i = 0; i < call->count; i++) {
            errand_job *job = call->jobs[i];
            job->attempt.abandoned = true;
            job->attempt.verdict = (struct verdict){VERDICT_RELEASE, job->attempts_spent, 0};
            station_finish(call->station, job);
        }
    }
}
