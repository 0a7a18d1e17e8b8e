#include "engine/threads.h"

#include "engine/calls.h"
#include "engine/limits.h"
#include "job/clock.h"

enum {
    SHARE_EVERY_MS =
        10, /* how soon the application's own tasks get a thread that is busy with jobs */
    EXTRA_THREADS_MAX = 10000,
};

/* A handler that waits for a future lends its place to the pool, and to the handlers that it has
 * submitted jobs to. Otherwise parents could fill every place and wait for their children for ever.
 */
static void on_wait(bool is_waiting, void *context) {
    struct engine *engine = context;
    struct running_call *call = call_of_this_thread(engine);
    if (!call || (call->waits += is_waiting ? 1 : -1) != is_waiting)
        return;
    int change = is_waiting ? 1 : -1;
    pthread_mutex_lock(&engine->lock);
    call->pool->waiting_calls += change;
    if (call->permits)
        call->permits->waiting += change;
    if (is_waiting)
        call->lent_to = call->fed;
    for (GSList *fed = call->lent_to; fed; fed = fed->next)
        ((struct station *)fed->data)->lent_slots += change;
    for (guint i = 0; is_waiting && i < engine->pools->len; i++)
        pool_pump(engine->pools->pdata[i]);
    pthread_mutex_unlock(&engine->lock);
    engine_wake(engine);
}

static bool has_queued_tasks(const struct pool *pool) {
    errand_executor_stats stats;
    errand_executor_get_stats(pool->executor, &stats);
    return stats.queue_size > 0;
}

static void work(struct pool *pool) {
    int64_t now_ms = clock_steady_ms(), share_at_ms = now_ms + SHARE_EVERY_MS;
    for (struct station *station; (station = pool_next_station(pool, false));) {
        struct running_call *call = call_begin_next(station, now_ms);
        if (!call)
            continue;
        pool_pump(pool);
        now_ms = call_run_here(call);
        calls_begin_isolated(pool);
        if (pool->settings->options.strategy == ERRAND_STRATEGY_THREAD_PER_TASK)
            return;
        if (now_ms < share_at_ms)
            continue;
        if (has_queued_tasks(pool))
            return;
        share_at_ms = now_ms + SHARE_EVERY_MS;
    }
}

static void note_thread_gone(struct engine *engine) {
    if (engine->phase == PHASE_STOPPING)
        pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
}

static errand_status thread_arrives(void *argument, G_GNUC_UNUSED void **value) {
    struct pool *pool = argument;
    errand_task_on_wait(on_wait, pool->engine);
    pthread_mutex_lock(&pool->engine->lock);
    pool->thread_is_coming = false;
    pool->threads++;
    work(pool);
    pool->threads--;
    pool_pump(pool);
    errand_task_on_wait(NULL, NULL);
    note_thread_gone(pool->engine);
    return ERRAND_OK;
}

static void thread_is_not_coming(void *argument) {
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->engine->lock);
    pool->thread_is_coming = false;
    note_thread_gone(pool->engine);
}

/* Raising the core size too makes the executor start a thread for a request that is queued already.
 */
static void set_extra_threads(struct pool *pool, int extra) {
    int max = pool->size + extra;
    const errand_executor_options *options = &pool->settings->options;
    pool->extra_threads = extra;
    errand_executor_resize(pool->executor, extra ? max : options->core_pool_size,
                           extra ? max : options->max_pool_size);
}

void pool_trim_threads(struct pool *pool) {
    int needed = MAX(pool->threads + pool->thread_is_coming - pool->size, 0);
    if (needed < pool->extra_threads)
        set_extra_threads(pool, needed);
}

static bool wants_thread(const struct pool *pool) {
    for (guint i = 0; i < pool->stations->len; i++) {
        const struct station *station = pool->stations->pdata[i];
        /* A thread that is busy with tiny jobs finishes them sooner than another could wake. */
        bool is_served =
            station->window.jobs_are_tiny && station->calls > 0 && pool->waiting_calls == 0;
        if (!station_is_isolated(station) && !is_served && station_can_call(station))
            return true;
    }
    return false;
}

void pool_outnumber_waiters(struct pool *pool) {
    if (!pool->has_in_process || pool->threads > pool->waiting_calls || !wants_thread(pool))
        return;
    errand_executor_stats stats;
    errand_executor_get_stats(pool->executor, &stats);
    int extra = stats.pool_size + 1 - pool->size;
    if (stats.waiting_count >= stats.pool_size && extra > 0 && extra <= EXTRA_THREADS_MAX)
        set_extra_threads(pool, extra);
}

void pool_pump(struct pool *pool) {
    calls_begin_isolated(pool);
    bool has_every_thread = pool->threads >= pool->size + pool->extra_threads;
    if ((pool->thread_is_coming && !has_every_thread) || !wants_thread(pool))
        return;
    if (has_every_thread && pool->calls >= pool->threads && pool->extra_threads < EXTRA_THREADS_MAX)
        set_extra_threads(pool, pool->threads + 1 - pool->size);
    if (pool->thread_is_coming)
        return;
    /* If it is refused, the dispatcher asks again in a moment. */
    errand_task task = {thread_arrives, pool, thread_is_not_coming};
    pool->thread_is_coming = errand_executor_offer(pool->executor, task) == ERRAND_OK;
}
