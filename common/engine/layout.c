#include "engine/layout.h"

#include "engine/admission.h"
#include "engine/health.h"
#include "engine/metrics.h"
#include "engine/pools.h"

#include <string.h>

struct station *layout_find(const struct engine *engine, const char *name) {
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        if (strcmp(station->handler->name, name) == 0)
            return station;
    }
    return NULL;
}

bool engine_has_handler(const struct engine *engine, const char *handler) {
    return layout_find(engine, handler) != NULL;
}

static void destroy_code(struct chore *disposal) {
    struct code *code = OWNER(disposal, struct code, disposal);
    code->runner.destroy(code->runner.state);
    g_free(code);
}

static struct code *code_create(struct runner runner) {
    return g_memdup2(&(struct code){runner, .disposal.run = destroy_code}, sizeof(struct code));
}

/* A plugin's own clean-up may block, so that is left until the engine is destroyed. */
void code_dispose(struct engine *engine, struct code *code) {
    if (code->runner.is_isolated)
        loop_post(engine->loop, &code->disposal);
    else
        g_ptr_array_add(engine->former_code, code);
}

void engine_discard_runner(struct engine *engine, struct runner runner) {
    if (runner.is_isolated && engine->phase != PHASE_NEW)
        loop_post(engine->loop, &code_create(runner)->disposal);
    else if (runner.destroy)
        runner.destroy(runner.state);
}

static void retire_code(struct station *station) {
    struct code *code = g_steal_pointer(&station->code);
    if (!code)
        return;
    code->is_replaced = true;
    if (code->calls == 0)
        code_dispose(station->engine, code);
}

struct station *station_create(struct engine *engine, const struct handler_settings *handler) {
    struct station *station = g_new(struct station, 1);
    *station = (struct station){engine, .handler = handler};
    lanes_init(&station->lanes);
    metrics_init(&station->metrics, handler->name);
    return station;
}

void station_destroy(void *argument) {
    struct station *station = argument;
    retire_code(station);
    lanes_finish(&station->lanes);
    g_free(station->outage.cause);
    g_free((char *)station->published.down);
    g_free(station);
}

static void note_kinds(struct pool *pool) {
    pool->has_isolated = pool->has_in_process = false;
    for (guint i = 0; i < pool->stations->len; i++)
        *(station_is_isolated(pool->stations->pdata[i]) ? &pool->has_isolated
                                                        : &pool->has_in_process) = true;
}

static void leave_pool(struct station *station) {
    if (!station->pool)
        return;
    g_ptr_array_remove(station->pool->stations, station);
    load_add(&station->pool->load, &station->load, -1);
    note_kinds(station->pool);
}

static struct permits *permits_of(struct engine *engine, const struct resource_settings *resource) {
    struct permits *permits = g_hash_table_lookup(engine->permits, resource->name);
    if (!permits)
        g_hash_table_insert(engine->permits, resource->name, permits = g_new0(struct permits, 1));
    permits->limit = resource->limit;
    return permits;
}

void station_configure(struct station *station, const struct handler_settings *settings,
                       struct runner runner) {
    leave_pool(station);
    struct pool *pool = station->pool = pools_find(station->engine, settings->executor->name);
    if (runner.start) {
        retire_code(station);
        station->code = code_create(runner);
        health_end_outage(station); /* the new code deserves a try at once */
    }
    g_ptr_array_add(pool->stations, station);
    load_add(&pool->load, &station->load, +1);
    note_kinds(pool);

    station->settings = settings;
    station->permits = settings->uses ? permits_of(station->engine, settings->uses) : NULL;
    station->slots =
        settings->concurrency > 0 ? MIN(pool->size, settings->concurrency) : pool->size;
    if (settings->uses)
        station->slots = MIN(station->slots, settings->uses->limit);
}

/* It is kept, since calls that submitted jobs to it may still point to it. */
void station_remove(struct station *station) {
    struct engine *engine = station->engine;
    guint index = 0;
    leave_pool(station);
    retire_code(station);
    g_ptr_array_find(engine->stations, station, &index);
    g_ptr_array_add(engine->former_stations, g_ptr_array_steal_index(engine->stations, index));
}

errand_status layout_subscribe(struct engine *engine, const GPtrArray *stations) {
    g_autofree const struct handler_settings **handlers =
        g_new(const struct handler_settings *, stations->len);
    for (guint i = 0; i < stations->len; i++)
        handlers[i] = ((const struct station *)stations->pdata[i])->handler;
    return engine->backend->ops->subscribe(engine->backend, handlers, stations->len);
}

errand_status engine_check_unstarted(const struct engine *engine, const char *handler) {
    if (engine->phase != PHASE_NEW)
        return errand_fail(ERRAND_INVALID, "handler %s comes too late: errand has started",
                           handler);
    return ERRAND_OK;
}

errand_status engine_add_handler(struct engine *engine, const struct handler_settings *handler,
                                 struct runner runner) {
    errand_status status =
        layout_find(engine, handler->name)
            ? errand_fail(ERRAND_INVALID, "handler %s is registered twice", handler->name)
            : pools_ensure(engine, handler->executor, &(struct pool *){NULL});
    if (status) {
        engine_discard_runner(engine, runner);
        return status;
    }
    struct station *station = station_create(engine, handler);
    station_configure(station, handler, runner);
    g_ptr_array_add(engine->stations, station);
    return ERRAND_OK;
}
