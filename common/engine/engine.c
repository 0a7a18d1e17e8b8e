/* Puts the engine together, starts it, and takes it apart. */
#include "engine/admission.h"
#include "engine/calls.h"
#include "engine/dispatcher.h"
#include "engine/layout.h"
#include "engine/pools.h"
#include "engine/watchdog.h"
#include "job/feature.h"
#include "job/report.h"
#include "schedules/schedules.h"

#include <inttypes.h>

struct engine *engine_create(const struct settings *settings) {
    struct engine *engine = g_new0(struct engine, 1);
    engine->settings = settings;
    engine->schedule_list = settings->schedules;
    engine->loop = loop_create();
    engine->pools = g_ptr_array_new_with_free_func(pool_destroy);
    engine->stations = g_ptr_array_new_with_free_func(station_destroy);
    engine->former_stations = g_ptr_array_new_with_free_func(station_destroy);
    engine->former_code = g_ptr_array_new();
    engine->permits = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    engine->starter.run = calls_on_starter;
    watchdog_init(engine);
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
    pthread_mutex_lock(&engine->lock);
    g_ptr_array_set_size(engine->stations, 0);
    pthread_mutex_unlock(&engine->lock);
    loop_destroy(engine->loop);
    g_ptr_array_unref(engine->pools);
    for (guint i = 0; i < engine->former_code->len; i++) {
        struct code *code = engine->former_code->pdata[i];
        code->disposal.run(&code->disposal);
    }
    g_ptr_array_unref(engine->former_code);
    g_ptr_array_unref(engine->former_stations);
    g_ptr_array_unref(engine->stations);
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
    return (struct backend_host){wake_for_backend, engine};
}

struct loop *engine_loop(const struct engine *engine) {
    return engine->loop;
}

errand_status engine_open(struct engine *engine, struct backend *backend) {
    engine->backend = backend;
    engine->has_backlog = backend_has(backend, FEATURE_BACKLOG);
    return pools_ensure_written(engine, engine->settings);
}

static errand_status start_running(struct engine *engine) {
    errand_status status = layout_subscribe(engine, engine->stations);
    if (status || (status = loop_start(engine->loop)))
        return status;
    pthread_mutex_lock(&engine->lock);
    status = dispatcher_start(engine, &engine->dispatcher);
    engine->phase = status ? PHASE_NEW : PHASE_RUNNING;
    pthread_mutex_unlock(&engine->lock);
    return status;
}

errand_status engine_start(struct engine *engine) {
    if (engine->has_started)
        return ERRAND_OK;
    pthread_mutex_lock(&engine->start_lock);
    errand_status status = engine->phase == PHASE_NEW ? start_running(engine) : ERRAND_OK;
    if (!status && !engine->has_started)
        status = schedules_start(engine->backend, engine->schedule_list, admission_submit_tick,
                                 engine, &engine->schedules);
    engine->has_started = !status;
    pthread_mutex_unlock(&engine->start_lock);
    return status;
}

void engine_wait(struct engine *engine, bool until_empty) {
    pthread_mutex_lock(&engine->lock);
    uint64_t round = engine->round;
    engine->empty_waiters += until_empty;
    engine_wake(engine);
    while (!engine->interrupted &&
           !(until_empty && MAX(engine->last_empty_round, engine->last_stuck_round) > round))
        pthread_cond_wait(&engine->changed, &engine->lock);
    engine->empty_waiters -= until_empty;
    pthread_mutex_unlock(&engine->lock);
}

static void report_if_down(const errand_handler_info *handler, void *context) {
    const struct engine *engine = context;
    if (handler->down)
        report_handler(engine->settings, ERRAND_LEVEL_WARNING, "left", handler->name,
                       "%" PRId64
                       " jobs are left, because the handler has been down for a minute: %s",
                       handler->ready + handler->delayed + handler->running, handler->down);
}

void engine_report_leftovers(struct engine *engine) {
    pthread_mutex_lock(&engine->lock);
    bool is_stuck = engine->last_stuck_round > engine->last_empty_round;
    int64_t retries = engine->retries_left;
    pthread_mutex_unlock(&engine->lock);
    if (is_stuck)
        engine->backend->ops->stats(engine->backend, report_if_down, engine);
    else if (retries > 0)
        report(engine->settings, ERRAND_LEVEL_WARNING, "left",
               "%" PRId64 " %s left, waiting for a retry that is over a minute away", retries,
               retries == 1 ? "job is" : "jobs are");
}

void engine_interrupt(struct engine *engine) {
    engine->interrupted = true;
    engine_wake(engine);
}
