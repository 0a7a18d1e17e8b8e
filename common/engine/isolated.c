/* Calls of code outside the worker, which the loop starts and hears the end of. */
#include "engine/calls.h"
#include "engine/health.h"
#include "engine/limits.h"
#include "engine/threads.h"
#include "job/clock.h"

/* A process has this long to read its first job, or its timeout if that is longer. */
enum { BOOT_MS = 120000 };

static void on_booting(struct call *base) {
    struct running_call *call = (struct running_call *)base;
    pthread_mutex_lock(&call->pool->engine->lock);
    call->is_booting = true;
    call_set_deadline(call, clock_steady_ms(), BOOT_MS);
    pthread_mutex_unlock(&call->pool->engine->lock);
}

static void on_reached(struct call *base) {
    struct running_call *call = (struct running_call *)base;
    if (!call->is_booting && !call->is_probe)
        return;
    pthread_mutex_lock(&call->pool->engine->lock);
    if (call->is_booting) {
        call->is_booting = false;
        call->started_ns = clock_steady_ns();
        call_set_deadline(call, clock_steady_ms(), 0);
    }
    health_note_reached(call);
    pool_pump(call->station->pool);
    pthread_mutex_unlock(&call->pool->engine->lock);
}

static void on_complete(struct call *base) {
    struct running_call *call = (struct running_call *)base;
    struct pool *pool = call->pool;
    int64_t ended_ns = clock_steady_ns(), now_ms = pool->engine->settings->now_ms();
    pthread_mutex_lock(&pool->engine->lock);
    call_end(call, ended_ns, now_ms);
    pool_pump(pool);
    pthread_mutex_unlock(&pool->engine->lock);
}

void calls_on_starter(struct chore *starter) {
    static const struct call_events events = {on_booting, on_reached, on_complete};
    struct engine *engine = OWNER(starter, struct engine, starter);
    pthread_mutex_lock(&engine->lock);
    GQueue starting = engine->starting;
    g_queue_init(&engine->starting);
    pthread_mutex_unlock(&engine->lock);

    for (GList *link; (link = g_queue_pop_head_link(&starting));) {
        struct running_call *call = link->data;
        call->call.events = &events;
        call->started_ns = clock_steady_ns();
        /* As after a freeze, when its jobs may have gone to another worker. */
        if (call->started_ns / 1000000 - call->began_ms > CLAIM_TRUSTED_MS && engine->has_backlog)
            call->is_called_off = true;
        if (call->is_called_off || call->code->runner.start(&call->call, call->code->runner.state))
            on_complete(&call->call);
    }
}

void call_start_on_loop(struct running_call *call) {
    struct engine *engine = call->pool->engine;
    g_queue_push_tail_link(&engine->starting, &call->in_starting);
    if (engine->starting.length == 1)
        loop_post(engine->loop, &engine->starter);
}

void calls_begin_isolated(struct pool *pool) {
    int64_t now_ms = 0;
    for (struct station *station;
         pool->has_isolated && (station = pool_next_station(pool, true));) {
        now_ms = now_ms ? now_ms : clock_steady_ms();
        struct running_call *call = call_begin_next(station, now_ms);
        if (call)
            call_start_on_loop(call);
    }
}
