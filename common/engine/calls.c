#include "engine/calls.h"

#include "engine/decide.h"
#include "engine/health.h"
#include "engine/layout.h"
#include "engine/station.h"
#include "engine/threads.h"
#include "engine/watchdog.h"
#include "job/clock.h"

#include <string.h>

enum { NS_PER_MS = 1000000 };

static _Thread_local struct running_call *this_threads_call;

void call_set_deadline(struct running_call *call, int64_t now_ms, int64_t at_least_ms) {
    int64_t limit_ms = MAX(call->settings->timeout_ms, at_least_ms);
    call->deadline_ms = limit_ms ? now_ms + limit_ms + 1 : INT64_MAX;
    watchdog_expect(call->pool->engine, now_ms, call->deadline_ms);
}

static struct running_call *begin(struct running_call *call, struct station *station, size_t count,
                                  int64_t now_ms) {
    struct engine *engine = station->pool->engine;
    *call = (struct running_call){{.jobs = call->jobs, .count = count},
                                  .link.data = call,
                                  .in_starting.data = call,
                                  .station = station,
                                  .code = station->code,
                                  .pool = station->pool,
                                  .permits = station->permits,
                                  .settings = station->settings,
                                  .began_ms = now_ms,
                                  .is_probe = station->outage.cause != NULL};
    station->outage.is_probing |= call->is_probe;
    station->calls++;
    station->last_turn = ++engine->turns;
    call->code->calls++;
    call->pool->calls++;
    if (call->permits)
        call->permits->taken++;
    for (size_t i = 0; i < count; i++)
        atomic_store_explicit(&call->jobs[i]->attempt.started, true, memory_order_relaxed);
    g_queue_push_tail_link(&engine->calls, &call->link);
    call_set_deadline(call, now_ms, 0);
    return call;
}

static struct running_call *allocate(size_t jobs) {
    return g_malloc(sizeof(struct running_call) + jobs * sizeof(errand_job *));
}

struct running_call *call_begin_next(struct station *station, int64_t now_ms) {
    size_t room =
        MIN((size_t)station->settings->batch, station->ready.count + station->admitted.count);
    struct running_call *call = allocate(room);
    size_t count = station_take(station, call->jobs, room, now_ms);
    if (count > 0)
        return begin(call, station, count, now_ms);
    g_free(call);
    return NULL;
}

struct running_call *call_begin_job(struct station *station, errand_job *job, int64_t now_ms) {
    struct running_call *call = allocate(1);
    call->jobs[0] = job;
    return begin(call, station, 1, now_ms);
}

static bool has_run(const struct running_call *call) {
    return !call->call.unreached && !call->is_called_off;
}

static void judge(const struct running_call *call, errand_job *job, int64_t run_ns,
                  int64_t now_ms) {
    struct attempt *attempt = &job->attempt;
    attempt->ran = has_run(call);
    attempt->run_ns = run_ns;
    attempt->finished_ms = now_ms;
    attempt->started_ms = now_ms - run_ns / NS_PER_MS;
    double random = attempt->outcome == ERRAND_DONE ? 0 : g_random_double();
    attempt->verdict = decide(job, call->settings, now_ms, random);
    explain_failure(job, call->settings);
}

static void free_place(const struct running_call *call) {
    struct engine *engine = call->pool->engine;
    call->station->calls--;
    call->pool->calls--;
    call->pool->old_calls -= call->is_old;
    if (--call->code->calls == 0 && call->code->is_replaced)
        code_dispose(engine, call->code);
    if (call->permits)
        call->permits->taken--;
    /* Whoever ends a call looks after its pool. Any other may have been waiting for the permit. */
    bool others_gain = (call->permits && call->permits->limit - call->permits->taken <= 2) ||
                       call->station->pool != call->pool;
    for (guint i = 0; others_gain && i < engine->pools->len; i++)
        if (engine->pools->pdata[i] != call->pool)
            pool_pump(engine->pools->pdata[i]);
}

void call_end(struct running_call *call, int64_t ended_ns, int64_t now_ms) {
    struct station *station = call->station;
    struct engine *engine = call->pool->engine;
    int64_t run_ns = ended_ns - call->started_ns;
    g_queue_unlink(&engine->calls, &call->link);
    if (!call->is_abandoned) {
        health_note_end(call, run_ns, ended_ns / NS_PER_MS);
        if (has_run(call)) {
            call->pool->completed += call->call.count;
            window_record(&station->window, call->call.count, run_ns);
        }
        for (size_t i = 0; i < call->call.count; i++) {
            judge(call, call->jobs[i], run_ns, now_ms);
            station_finish(station, call->jobs[i]);
        }
        free_place(call);
        /* While plenty is left, outcomes gather until the dispatcher's next round. */
        if (!engine->rounds_are_frequent ||
            (station->unstarted <= station->window.ahead / 2 && station->admitted.count == 0))
            engine_wake(engine);
    }
    if (call->is_over) {
        *call->is_over = true;
        pthread_cond_broadcast(&engine->changed);
    }
    g_slist_free(call->fed);
    g_free(call->call.unreached);
    g_free(call);
}

int64_t call_run_here(struct running_call *call) {
    struct engine *engine = call->pool->engine;
    pthread_mutex_unlock(&engine->lock);

    struct running_call *outer = this_threads_call; /* under caller-runs, calls nest */
    this_threads_call = call;
    call->started_ns = clock_steady_ns();
    call->code->runner.start(&call->call, call->code->runner.state);
    int64_t ended_ns = clock_steady_ns();
    this_threads_call = outer;
    int64_t now_ms = engine->settings->now_ms();

    pthread_mutex_lock(&engine->lock);
    call_end(call, ended_ns, now_ms);
    return ended_ns / NS_PER_MS;
}

struct running_call *call_of_this_thread(const struct engine *engine) {
    return this_threads_call && this_threads_call->pool->engine == engine ? this_threads_call
                                                                          : NULL;
}

void call_note_submission(struct engine *engine, const struct submission *submission) {
    struct running_call *call = call_of_this_thread(engine);
    if (!call)
        return;
    const errand_request *requests = submission->requests;
    pthread_mutex_lock(&engine->lock);
    for (size_t i = 0; i < submission->count; i++) {
        bool is_new = i == 0 || requests[i].queue != requests[i - 1].queue;
        for (guint s = 0; is_new && s < engine->stations->len; s++) {
            struct station *station = engine->stations->pdata[s];
            if (strcmp(station->handler->queue, requests[i].queue) == 0 &&
                !g_slist_find(call->fed, station))
                call->fed = g_slist_prepend(call->fed, station);
        }
    }
    pthread_mutex_unlock(&engine->lock);
}

void call_stop(struct running_call *call, enum stop_reason reason) {
    call->deadline_ms = INT64_MAX;
    for (size_t i = 0; i < call->call.count; i++)
        job_stop(call->jobs[i], reason);
}

void calls_abandon_all(struct engine *engine) {
    for (GList *link = engine->calls.head; link; link = link->next) {
        struct running_call *call = link->data;
        call->is_abandoned = true;
        call->deadline_ms = INT64_MAX;
        call->station->long_call = NULL;
        for (size_t i = 0; i < call->call.count; i++) {
            errand_job *job = call->jobs[i];
            job->attempt.abandoned = true;
            job->attempt.verdict = (struct verdict){VERDICT_RELEASE, job->attempts_spent, 0};
            station_finish(call->station, job);
        }
    }
}
