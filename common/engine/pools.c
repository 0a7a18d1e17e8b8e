#include "engine/pools.h"

#include "job/clock.h"
#include "job/report.h"

#include <string.h>

static int least_width(const struct pool *pool) {
    const errand_executor_options *options = &pool->settings->options;
    return pool->engine->has_backlog || options->grow_first ? pool->size
                                                            : MAX(options->core_pool_size, 1);
}

void pool_take_settings(struct pool *pool, const struct executor_settings *settings) {
    pool->settings = settings;
    pool->size = executor_threads(settings);
    pool->width = CLAMP(pool->width, least_width(pool), pool->size);
    if (!pool->executor || settings->is_borrowed)
        return;
    pool->extra_threads = 0;
    errand_executor_resize(pool->executor, settings->options.core_pool_size,
                           settings->options.max_pool_size);
}

bool pool_grow_if_due(struct pool *pool) {
    int capacity = pool->settings->options.queue_capacity, least = least_width(pool);
    if (pool->size == least || capacity == ERRAND_UNBOUNDED)
        return false;
    int64_t now_ms = clock_steady_ms();
    if (now_ms - pool->width_used_ms > pool->settings->options.keep_alive_ms)
        pool->width = CLAMP(pool->calls, least, pool->width); /* the idle threads have ended */
    if (pool->load.queued >= (size_t)pool->width)
        pool->width_used_ms = now_ms;
    bool grows = pool->load.queued > (size_t)pool->width + capacity && pool->width < pool->size;
    pool->width += grows;
    return grows;
}

/* The engine applies the capacity and the policy to jobs. The executor's own are for tasks. */
static errand_status create_executor(const struct executor_settings *settings, bool for_jobs,
                                     errand_executor **out) {
    errand_executor_options options = settings->options;
    options.daemon = true; /* errand_close() does the waiting */
    if (for_jobs && options.strategy == ERRAND_STRATEGY_SYNCHRONOUS)
        options.strategy = ERRAND_STRATEGY_POOL; /* for retries */
    return errand_executor_create(&options, out);
}

/* So that ERRAND_ASYNC_ON() finds it. The first to take a name keeps it, as with a second handle.
 */
static errand_status take_name(struct pool *pool) {
    const struct executor_settings *settings = pool->settings;
    errand_status status = ERRAND_OK;
    if (settings->options.strategy == ERRAND_STRATEGY_SYNCHRONOUS)
        status = create_executor(settings, false, &pool->synchronous);
    if (!status && errand_executor_register(pool->synchronous ? pool->synchronous : pool->executor,
                                            settings->name))
        report(pool->engine->settings, ERRAND_LEVEL_INFO, "executor",
               "another executor of this process is named %s already, and keeps the tasks that go "
               "by that name",
               settings->name);
    return status;
}

struct pool *pools_find(const struct engine *engine, const char *name) {
    for (guint i = 0; i < engine->pools->len; i++) {
        struct pool *pool = engine->pools->pdata[i];
        if (strcmp(pool->settings->name, name) == 0)
            return pool;
    }
    return NULL;
}

errand_status pools_ensure(struct engine *engine, const struct executor_settings *settings,
                           struct pool **out) {
    struct pool *pool = pools_find(engine, settings->name);
    if (pool) {
        *out = pool;
        return ERRAND_OK;
    }
    pool = g_new(struct pool, 1);
    *pool = (struct pool){engine, .stations = g_ptr_array_new()};
    pool_take_settings(pool, settings);
    errand_status status = settings->is_borrowed
                               ? errand_executor_find(settings->name, &pool->executor)
                               : create_executor(settings, true, &pool->executor);
    if (!status && settings->is_written)
        status = take_name(pool);
    if (status) {
        pool_destroy(pool);
        return status;
    }
    pthread_mutex_lock(&engine->lock);
    g_ptr_array_add(engine->pools, pool);
    pthread_mutex_unlock(&engine->lock);
    *out = pool;
    return ERRAND_OK;
}

errand_status pools_ensure_written(struct engine *engine, const struct settings *settings) {
    errand_status status = ERRAND_OK;
    for (guint i = 0; !status && i < settings->executors->len; i++) {
        const struct executor_settings *executor = settings->executors->pdata[i];
        if (executor->is_written)
            status = pools_ensure(engine, executor, &(struct pool *){NULL});
    }
    return status;
}

void pool_destroy(void *argument) {
    struct pool *pool = argument;
    if (!pool->settings->is_borrowed)
        errand_executor_destroy(pool->executor);
    errand_executor_destroy(pool->synchronous);
    g_ptr_array_unref(pool->stations);
    g_free(pool);
}

errand_status pool_check_change(const struct pool *pool, const struct executor_settings *settings) {
    const errand_executor_options *old = &pool->settings->options, *new = &settings->options;
    const char *key = old->strategy != new->strategy             ? "strategy"
                      : old->keep_alive_ms != new->keep_alive_ms ? "keep-alive"
                      : old->allow_core_thread_timeout != new->allow_core_thread_timeout
                          ? "allow-core-thread-timeout"
                      : g_strcmp0(old->thread_name_prefix, new->thread_name_prefix) != 0
                          ? "thread-name-prefix"
                          : NULL;
    if (key && !settings->is_borrowed)
        return errand_fail(ERRAND_INVALID, "a change of executors.%s.%s needs a restart",
                           settings->name, key);
    return ERRAND_OK;
}
