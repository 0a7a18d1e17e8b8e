/* Puts the engine together, and takes it apart. */
#include "engine/dispatcher.h"
#include "engine/intake.h"
#include "engine/metrics.h"
#include "schedules/schedules.h"

#include <limits.h>

static void pool_destroy(void *argument) {
    struct pool *pool = argument;
    errand_executor_destroy(pool->executor);
    g_ptr_array_unref(pool->stations);
    g_free(pool);
}

static void runner_destroy(struct runner runner) {
    if (runner.destroy)
        runner.destroy(runner.state);
}

static void station_destroy(void *argument) {
    struct station *station = argument;
    runner_destroy(station->runner);
    lanes_finish(&station->lanes);
    g_free(station);
}

struct engine *engine_create(const struct settings *settings) {
    struct engine *engine = g_new0(struct engine, 1);
    engine->settings = settings;
    engine->pools = g_ptr_array_new_with_free_func(pool_destroy);
    engine->stations = g_ptr_array_new_with_free_func(station_destroy);
    engine->handlers = g_ptr_array_new();
    engine->permits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    pthread_mutex_init(&engine->start_lock, NULL);
    pthread_mutex_init(&engine->metrics_lock, NULL);
    /* It is held for nanoseconds, so spinning beats sleeping. */
    engine->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_init(&engine->changed, NULL);
    alarm_init(&engine->alarm);
    return engine;
}

bool engine_destroy(struct engine *engine) {
    if (engine->has_stuck_handler)
        return false;
    g_ptr_array_unref(engine->pools);
    g_ptr_array_unref(engine->stations);
    g_ptr_array_unref(engine->handlers);
    g_hash_table_unref(engine->permits);
    pthread_mutex_destroy(&engine->start_lock);
    pthread_mutex_destroy(&engine->metrics_lock);
    pthread_mutex_destroy(&engine->lock);
    pthread_cond_destroy(&engine->changed);
    alarm_finish(&engine->alarm);
    g_free(engine);
    return true;
}

static void wake_for_backend(void *context) {
    struct engine *engine = context;
    engine->recall_wanted = true;
    engine_wake(engine);
}

struct backend_host engine_host(struct engine *engine) {
    return (struct backend_host){wake_for_backend, intake_reserve, intake_admit, engine};
}

static errand_status find_or_add_pool(struct engine *engine,
                                      const struct executor_settings *settings, struct pool **out) {
    for (guint i = 0; i < engine->pools->len; i++) {
        *out = engine->pools->pdata[i];
        if ((*out)->settings == settings)
            return ERRAND_OK;
    }
    int max = settings->options.max_pool_size;
    struct pool pool = {.engine = engine,
                        .settings = settings,
                        .threads = max == ERRAND_UNBOUNDED ? SHRT_MAX : max};
    errand_executor_options options = intake_executor_options(&pool);
    errand_status status = errand_executor_create(&options, &pool.executor);
    if (status)
        return status;
    pool.stations = g_ptr_array_new();
    *out = g_memdup2(&pool, sizeof pool);
    g_ptr_array_add(engine->pools, *out);
    return ERRAND_OK;
}

static int *permits_of(struct engine *engine, const struct resource_settings *resource) {
    if (!g_hash_table_contains(engine->permits, resource))
        g_hash_table_insert(engine->permits, (void *)resource,
                            g_memdup2(&resource->limit, sizeof resource->limit));
    return g_hash_table_lookup(engine->permits, resource);
}

errand_status engine_check_unstarted(const struct engine *engine, const char *handler) {
    if (engine->backend)
        return errand_fail(ERRAND_INVALID, "handler %s comes too late: errand has started",
                           handler);
    return ERRAND_OK;
}

static errand_status add_station(struct engine *engine, const struct handler_settings *handler,
                                 struct runner runner) {
    if (g_ptr_array_find(engine->handlers, handler, NULL))
        return errand_fail(ERRAND_INVALID, "handler %s is registered twice", handler->name);
    struct pool *pool = NULL;
    errand_status status = find_or_add_pool(engine, handler->executor, &pool);
    if (status)
        return status;

    struct station *station = g_new(struct station, 1);
    *station = (struct station){
        .settings = handler, .runner = runner, .pool = pool, .slots = pool->threads};
    if (handler->concurrency > 0)
        station->slots = MIN(station->slots, handler->concurrency);
    if (handler->uses) {
        station->slots = MIN(station->slots, handler->uses->limit);
        station->free_permits = permits_of(engine, handler->uses);
    }
    lanes_init(&station->lanes);
    metrics_init(&station->metrics, handler->name);
    g_ptr_array_add(engine->handlers, (void *)handler);
    g_ptr_array_add(engine->stations, station);
    g_ptr_array_add(pool->stations, station);
    return ERRAND_OK;
}

errand_status engine_add_handler(struct engine *engine, const struct handler_settings *handler,
                                 struct runner runner) {
    errand_status status = add_station(engine, handler, runner);
    if (status)
        runner_destroy(runner);
    return status;
}

static errand_status put_tick(void *context, const struct submission *submission) {
    struct backend *backend = context;
    return backend->ops->put(backend, submission);
}

static errand_status start(struct engine *engine, struct backend *backend) {
    if (engine->backend)
        return errand_fail(ERRAND_CLOSED, "errand failed to start; close it and open it again");
    engine->backend = backend;
    errand_status status = backend->ops->subscribe(
        backend, (const struct handler_settings *const *)engine->handlers->pdata,
        engine->handlers->len);
    if (!status)
        status = dispatcher_start(engine, &engine->dispatcher);
    if (status)
        return status;
    engine->phase = PHASE_RUNNING;
    return schedules_start(backend, engine->settings->schedules, put_tick, backend,
                           &engine->schedules);
}

errand_status engine_start(struct engine *engine, struct backend *backend) {
    if (engine->phase != PHASE_NEW)
        return ERRAND_OK;
    pthread_mutex_lock(&engine->start_lock);
    errand_status status = engine->phase == PHASE_NEW ? start(engine, backend) : ERRAND_OK;
    pthread_mutex_unlock(&engine->start_lock);
    return status;
}

void engine_wait(struct engine *engine, bool until_empty) {
    pthread_mutex_lock(&engine->lock);
    uint64_t round = engine->round;
    engine->empty_waiters += until_empty;
    engine_wake(engine);
    while (!engine->interrupted && !(until_empty && engine->last_empty_round > round))
        pthread_cond_wait(&engine->changed, &engine->lock);
    engine->empty_waiters -= until_empty;
    pthread_mutex_unlock(&engine->lock);
}

void engine_interrupt(struct engine *engine) {
    engine->interrupted = true;
    engine_wake(engine);
}
