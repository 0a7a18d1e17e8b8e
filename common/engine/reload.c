/* Changes the handlers and their limits while jobs run. All that can fail comes first. */
#include "engine/reload.h"

#include "engine/layout.h"
#include "engine/pools.h"
#include "schedules/schedules.h"

#include <string.h>

static errand_status check_source(const struct station *station,
                                  const struct handler_settings *wanted) {
    const struct handler_settings *known = station->handler;
    if (strcmp(known->queue, wanted->queue) == 0 && g_strcmp0(known->topic, wanted->topic) == 0)
        return ERRAND_OK;
    return errand_fail(ERRAND_INVALID, "handler %s belongs to %s %s; give the new one another name",
                       known->name, known->topic ? "topic" : "queue",
                       known->topic ? known->topic : known->queue);
}

static errand_status check(const struct engine *engine, const struct settings *settings,
                           const struct wanted_handler *handlers, size_t count) {
    errand_status status = ERRAND_OK;
    for (guint i = 0; !status && i < settings->executors->len; i++) {
        const struct executor_settings *executor = settings->executors->pdata[i];
        const struct pool *pool = pools_find(engine, executor->name);
        status = pool ? pool_check_change(pool, executor) : ERRAND_OK;
    }
    for (size_t i = 0; !status && i < count; i++) {
        const struct station *station = layout_find(engine, handlers[i].settings->name);
        status = station ? check_source(station, handlers[i].settings) : ERRAND_OK;
    }
    return status;
}

/* Handlers that go stay subscribed until the dispatcher finds that they have finished. */
static errand_status subscribe_to_new(struct engine *engine, const struct wanted_handler *handlers,
                                      size_t count, GPtrArray *added) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, engine->stations, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (!layout_find(engine, handlers[i].settings->name))
            g_ptr_array_add(added, station_create(engine, handlers[i].settings));
    g_ptr_array_extend(all, added, NULL, NULL);
    return layout_subscribe(engine, all);
}

static void apply(struct engine *engine, const struct settings *settings,
                  const struct wanted_handler *handlers, size_t count) {
    for (guint i = 0; i < settings->executors->len; i++) {
        const struct executor_settings *executor = settings->executors->pdata[i];
        struct pool *pool = pools_find(engine, executor->name);
        if (pool && pool->settings->is_borrowed == executor->is_borrowed)
            pool_take_settings(pool, executor);
    }
    for (guint i = 0; i < engine->stations->len; i++)
        ((struct station *)engine->stations->pdata[i])->is_retiring = true;
    for (size_t i = 0; i < count; i++) {
        struct station *station = layout_find(engine, handlers[i].settings->name);
        station->is_retiring = false;
        station_configure(station, handlers[i].settings, handlers[i].runner);
    }
    engine->recall_wanted = true;
}

static errand_status ensure_pools(struct engine *engine, const struct wanted_handler *handlers,
                                  size_t count) {
    errand_status status = ERRAND_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = pools_ensure(engine, handlers[i].settings->executor, &(struct pool *){NULL});
    return status;
}

static errand_status change(struct engine *engine, const struct settings *settings,
                            const struct wanted_handler *handlers, size_t count) {
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(station_destroy);
    errand_status status = check(engine, settings, handlers, count);
    if (status || (status = pools_ensure_written(engine, settings)) ||
        (status = ensure_pools(engine, handlers, count)) ||
        (status = subscribe_to_new(engine, handlers, count, added)))
        return status;
    pthread_mutex_lock(&engine->lock);
    while (added->len > 0)
        g_ptr_array_add(engine->stations, g_ptr_array_steal_index(added, 0));
    apply(engine, settings, handlers, count);
    pthread_mutex_unlock(&engine->lock);
    engine->schedule_list = settings->schedules;
    return ERRAND_OK;
}

/* Submits wait too, so that a job is stored for the handlers that it took room at. */
static void pause_dispatcher(struct engine *engine) {
    pthread_mutex_lock(&engine->lock);
    engine->is_reloading = true;
    engine->layout_is_changing = true;
    engine_wake(engine);
    while (!engine->dispatcher_is_paused || engine->admissions > 0)
        pthread_cond_wait(&engine->changed, &engine->lock);
    pthread_mutex_unlock(&engine->lock);
}

static void resume_dispatcher(struct engine *engine) {
    pthread_mutex_lock(&engine->lock);
    engine->is_reloading = false;
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
    engine_wake(engine);
}

static bool has_finished(const struct station *station) {
    const errand_job *job = station->engine->finished.first;
    while (job && job->attempt.station != station)
        job = job->next;
    return !job && station->held == 0 && station->load.unfinished == 0;
}

void reload_between_rounds(struct engine *engine, bool has_settled) {
    g_autoptr(GPtrArray) staying = g_ptr_array_new(), going = g_ptr_array_new();
    pthread_mutex_lock(&engine->lock);
    engine->dispatcher_is_paused = true;
    pthread_cond_broadcast(&engine->changed);
    while (engine->is_reloading)
        pthread_cond_wait(&engine->changed, &engine->lock);
    engine->dispatcher_is_paused = false;

    bool has_retiring = false;
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        has_retiring |= station->is_retiring;
        g_ptr_array_add(has_settled && station->is_retiring && has_finished(station) ? going
                                                                                     : staying,
                        station);
    }
    engine->layout_is_changing = has_retiring;
    pthread_mutex_unlock(&engine->lock);
    if (going->len == 0 || layout_subscribe(engine, staying))
        return;

    pthread_mutex_lock(&engine->lock);
    for (guint i = 0; i < going->len; i++)
        station_remove(going->pdata[i]);
    pthread_mutex_unlock(&engine->lock);
}

errand_status engine_reload(struct engine *engine, const struct settings *settings,
                            const struct wanted_handler *handlers, size_t count) {
    pthread_mutex_lock(&engine->start_lock);
    schedules_suspend(engine->schedules);
    pause_dispatcher(engine);
    errand_status status = change(engine, settings, handlers, count);
    g_autofree char *error = status ? g_strdup(errand_last_error()) : NULL;
    resume_dispatcher(engine);
    for (size_t i = 0; status && i < count; i++)
        engine_discard_runner(engine, handlers[i].runner);
    errand_status resumed = schedules_resume(engine->schedules, engine->schedule_list);
    pthread_mutex_unlock(&engine->start_lock);
    return status ? errand_fail(status, "%s", error) : resumed;
}
