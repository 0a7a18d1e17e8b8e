#include "engine/watchdog.h"

#include "engine/calls.h"
#include "engine/health.h"
#include "engine/limits.h"
#include "engine/threads.h"
#include "job/clock.h"

enum {
    LOOK_EVERY_MS = 500,
    STAY_ON_MS =
        10000, /* after the last call, since switching it on costs the next one a wake-up */
};

static void look_at_call(struct running_call *call, int64_t now_ms, GPtrArray *notices) {
    if (call->deadline_ms <= now_ms)
        call_stop(call, STOP_TIMEOUT);
    if (!call->is_old && now_ms - call->began_ms >= STALL_MS) {
        call->is_old = true;
        call->pool->old_calls++;
        engine_wake(call->pool->engine); /* another handler may now claim a job */
    }
    health_note_age(call, now_ms, notices);
}

static void look(struct timer *timer) {
    struct engine *engine = OWNER(timer, struct engine, watchdog);
    g_autoptr(GPtrArray) notices = notices_create();
    int64_t now_ms = clock_steady_ms(), next_ms = now_ms + LOOK_EVERY_MS;

    pthread_mutex_lock(&engine->lock);
    for (GList *link = engine->calls.head; link; link = link->next) {
        struct running_call *call = link->data;
        if (!call->is_abandoned)
            look_at_call(call, now_ms, notices);
        next_ms = MIN(next_ms, call->deadline_ms);
    }
    bool is_needed = engine->calls.length > 0 || now_ms - engine->last_call_ms < STAY_ON_MS;
    engine->watchdog_ms = is_needed ? next_ms : INT64_MAX;
    for (guint i = 0; engine->phase != PHASE_STOPPING && i < engine->pools->len; i++) {
        pool_trim_threads(engine->pools->pdata[i]);
        pool_pump(engine->pools->pdata[i]);
    }
    pthread_mutex_unlock(&engine->lock);

    if (is_needed)
        loop_set_timer(engine->loop, timer, next_ms);
    notices_tell(engine->settings, notices);
}

static void reset(struct chore *chore) {
    struct engine *engine = OWNER(chore, struct engine, watchdog_reset);
    pthread_mutex_lock(&engine->lock);
    int64_t at_ms = engine->watchdog_ms;
    pthread_mutex_unlock(&engine->lock);
    if (at_ms != INT64_MAX)
        loop_set_timer(engine->loop, &engine->watchdog, at_ms);
}

void watchdog_init(struct engine *engine) {
    engine->watchdog.on_time = look;
    engine->watchdog_reset.run = reset;
    engine->watchdog_ms = INT64_MAX;
}

void watchdog_expect(struct engine *engine, int64_t now_ms, int64_t deadline_ms) {
    engine->last_call_ms = now_ms;
    int64_t at_ms =
        engine->watchdog_ms == INT64_MAX ? MIN(deadline_ms, now_ms + LOOK_EVERY_MS) : deadline_ms;
    if (at_ms >= engine->watchdog_ms)
        return;
    engine->watchdog_ms = at_ms;
    loop_post(engine->loop, &engine->watchdog_reset);
}
