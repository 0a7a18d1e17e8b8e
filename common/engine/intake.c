#include "engine/intake.h"

#include "engine/calls.h"
#include "engine/station.h"
#include "job/clock.h"
#include "job/thread.h"

#include <string.h>

/* Jobs that wait for their time or their next attempt are allowed this far beyond the capacity. */
enum { WAITING_MAX = 100000 };

static _Thread_local int submit_depth;

bool intake_is_submitting(void) {
    return submit_depth > 0;
}

static errand_rejection policy_of(const struct pool *pool) {
    return pool->settings->options.rejection;
}

static bool discards(const struct pool *pool) {
    return policy_of(pool) == ERRAND_REJECT_DISCARD ||
           policy_of(pool) == ERRAND_REJECT_DISCARD_OLDEST;
}

errand_executor_options intake_executor_options(const struct pool *pool) {
    errand_executor_options options = pool->settings->options;
    options.daemon = true; /* errand_close() does the waiting */
    if (pool->engine->settings->mode != MODE_MEMORY)
        options.queue_capacity = 1; /* the backlog is in the store */
    if (options.strategy == ERRAND_STRATEGY_SYNCHRONOUS)
        options.strategy = ERRAND_STRATEGY_POOL; /* for retries; post() runs the rest itself */
    if (options.rejection == ERRAND_REJECT_BLOCK)
        options.rejection = ERRAND_REJECT_ABORT; /* intake_reserve() has waited */
    return options;
}

static bool goes_straight_in(const struct station *station, bool keyed, bool delayed) {
    const struct handler_settings *handler = station->settings;
    return !keyed && !delayed && !handler->uses && !handler->concurrency && !handler->rate.count &&
           handler->batch == 1;
}

/* Whether `more` jobs would be too many. */
static bool overflows(const struct pool *pool, size_t more) {
    int queue_capacity = pool->settings->options.queue_capacity;
    if (queue_capacity == ERRAND_UNBOUNDED)
        return false;
    size_t capacity = (size_t)pool->threads + queue_capacity;
    return pool->queued + more > capacity || pool->unfinished + more > capacity + WAITING_MAX;
}

static bool handles(const struct station *station, const errand_request *request) {
    return strcmp(station->settings->queue, request->queue) == 0;
}

/* A full pool that has no way to be rid of the job once it is accepted. */
static struct pool *find_obstacle(struct engine *engine, const errand_request *request,
                                  bool delayed) {
    for (guint i = 0; i < engine->stations->len; i++) {
        const struct station *station = engine->stations->pdata[i];
        struct pool *pool = station->pool;
        if (!handles(station, request) || !overflows(pool, 1) || discards(pool))
            continue;
        bool caller_runs = policy_of(pool) == ERRAND_REJECT_CALLER_RUNS &&
                           goes_straight_in(station, request->key, delayed) &&
                           pool->unfinished - pool->queued < WAITING_MAX;
        if (!caller_runs)
            return pool;
    }
    return NULL;
}

static int64_t patience_ms(const struct pool *pool, const errand_request *request) {
    if (policy_of(pool) == ERRAND_REJECT_BLOCK)
        return pool->settings->options.block_timeout_ms;
    bool waits = policy_of(pool) == ERRAND_REJECT_CALLER_RUNS ||
                 (request->wait_for_room && !pool->settings->rejection_is_set);
    return waits ? ERRAND_FOREVER : 0;
}

static errand_status await_room(struct engine *engine, const errand_request *request,
                                bool delayed) {
    int64_t since_ms = 0;
    for (;;) {
        if (engine->phase == PHASE_STOPPING)
            return errand_fail(ERRAND_CLOSED, "errand is shutting down");
        struct pool *full = find_obstacle(engine, request, delayed);
        if (!full)
            return ERRAND_OK;
        if (engine->interrupted && patience_ms(full, request) != 0)
            return errand_fail(ERRAND_CLOSED, "errand was stopped while a job waited for room");
        since_ms = since_ms ? since_ms : clock_steady_ms();
        int64_t limit_ms = patience_ms(full, request);
        int64_t until_ms = limit_ms == ERRAND_FOREVER ? INT64_MAX : since_ms + limit_ms;
        if (limit_ms == 0 || !cond_wait_until(&engine->changed, &engine->lock, until_ms)) {
            full->refused++;
            return errand_fail(ERRAND_REJECTED, "executor %s is full: %zu jobs run or wait",
                               full->settings->name, full->unfinished);
        }
    }
}

errand_status intake_reserve(void *context, const errand_request *request) {
    struct engine *engine = context;
    bool delayed = request->delay_ms > 0 || request->at_ms > 0;
    pthread_mutex_lock(&engine->lock);
    errand_status status = await_room(engine, request, delayed);
    for (guint i = 0; i < engine->stations->len && !status; i++) {
        const struct station *station = engine->stations->pdata[i];
        if (handles(station, request)) {
            station->pool->unfinished++;
            station->pool->queued++;
        }
    }
    pthread_mutex_unlock(&engine->lock);
    return status;
}

void intake_discard(errand_job *job) {
    errand_job_give_up(job, "discarded: executor %s is full", job->handler->executor->name);
    job_stop(job, STOP_CANCEL);
    station_skip(job->attempt.station, job);
}

static struct station *station_of(struct engine *engine, const errand_job *job) {
    struct station **station = (struct station **)engine->stations->pdata;
    while ((*station)->settings != job->handler)
        station++;
    return *station;
}

static bool post(errand_job *job) {
    struct pool *pool = job->attempt.station->pool;
    submit_depth++;
    errand_task task = calls_task_for(job);
    errand_status status = pool->settings->options.strategy == ERRAND_STRATEGY_SYNCHRONOUS
                               ? task.run(task.argument, NULL)
                               : errand_executor_submit(pool->executor, task, NULL);
    submit_depth--;
    if (status == ERRAND_OK)
        return true;

    /* It has its room, but the thread that made it is not back in the pool yet. */
    pthread_mutex_lock(&pool->engine->lock);
    pool->engine->held--;
    pool->posted--;
    pthread_mutex_unlock(&pool->engine->lock);
    return false;
}

bool intake_admit(void *context, errand_job *job) {
    struct engine *engine = context;
    job->attempt.station = station_of(engine, job);
    struct pool *pool = job->attempt.station->pool;
    bool delayed = job->due_ms > 0;
    bool straight = goes_straight_in(job->attempt.station, job->submitted.key, delayed);
    if (!delayed)
        job->due_ms = engine->settings->now_ms();

    pthread_mutex_lock(&engine->lock);
    job->attempt.fills_queue = !delayed;
    bool discarded = discards(pool) && overflows(pool, 0) &&
                     (!straight || pool->unfinished - pool->queued >= WAITING_MAX);
    pool->queued -= delayed;
    engine->held += straight || discarded;
    if (discarded) {
        pool->refused++;
        intake_discard(job);
    } else if (straight) {
        pool->posted++;
    }
    pthread_mutex_unlock(&engine->lock);
    return discarded || (straight && post(job));
}

void intake_count_out(struct pool *pool, errand_job *job) {
    if (pool->engine->settings->mode != MODE_MEMORY || job->attempt.verdict.kind == VERDICT_RELEASE)
        return;
    pool->queued -= job->attempt.fills_queue;
    job->attempt.fills_queue = false;
    pool->unfinished -= verdict_is_final(&job->attempt.verdict);
    pthread_cond_broadcast(&pool->engine->changed);
}
