#include "engine/admission.h"

#include "engine/calls.h"
#include "engine/limits.h"
#include "engine/pools.h"
#include "engine/room.h"
#include "engine/station.h"
#include "engine/threads.h"
#include "job/clock.h"

#include <string.h>

void load_add(struct load *load, const struct load *more, int sign) {
    load->queued += sign * more->queued;
    load->unfinished += sign * more->unfinished;
    load->bytes += sign * more->bytes;
}

static void count(struct station *station, struct load change, int sign) {
    load_add(&station->load, &change, sign);
    load_add(&station->pool->load, &change, sign);
}

void admission_count_out(struct station *station, errand_job *job) {
    if (station->engine->has_backlog || job->attempt.verdict.kind == VERDICT_RELEASE)
        return;
    bool is_final = verdict_is_final(&job->attempt.verdict);
    count(station, (struct load){job->fills_queue, is_final, is_final ? job->submitted.size : 0},
          -1);
    job->fills_queue = false;
    pthread_cond_broadcast(&station->engine->changed);
}

static void discard(errand_job *job) {
    struct station *station = job->attempt.station;
    station->pool->refused++;
    errand_job_give_up(job, "discarded: executor %s is full", station->pool->settings->name);
    job_stop(job, STOP_CANCEL);
    station_skip(station, job);
}

/* Takes it out of its list. NULL if no job is queued. */
static errand_job *take_longest_queued(const struct pool *pool) {
    struct station *oldest = NULL;
    for (guint i = 0; pool->settings->options.queue_capacity != 0 && i < pool->stations->len; i++) {
        struct station *station = pool->stations->pdata[i];
        if (station->admitted.first &&
            (!oldest || station->admitted.first->due_ms < oldest->admitted.first->due_ms))
            oldest = station;
    }
    return oldest ? job_list_pop(&oldest->admitted) : NULL;
}

/* Applies a discarding policy. False if it is the newcomer that has to go. */
static bool make_room(const struct station *station, bool can_start) {
    const struct pool *pool = station->pool;
    errand_rejection policy = pool->settings->options.rejection;
    if (policy != ERRAND_REJECT_DISCARD && policy != ERRAND_REJECT_DISCARD_OLDEST)
        return true;
    while (room_is_exceeded(station, &(struct load){0})) {
        errand_job *oldest =
            can_start && policy == ERRAND_REJECT_DISCARD_OLDEST ? take_longest_queued(pool) : NULL;
        if (!oldest)
            return false;
        discard(oldest);
    }
    return true;
}

static bool is_for_the_caller(const struct station *station, const struct arrival *arrival) {
    const errand_executor_options *options = &station->pool->settings->options;
    return !arrival->is_tick && !station->outage.cause &&
           (options->strategy == ERRAND_STRATEGY_SYNCHRONOUS ||
            (options->rejection == ERRAND_REJECT_CALLER_RUNS &&
             room_is_exceeded(station, &(struct load){0})));
}

static void run_for_the_caller(errand_job *job) {
    struct station *station = job->attempt.station;
    struct pool *pool = station->pool;
    pool->refused += pool->settings->options.strategy != ERRAND_STRATEGY_SYNCHRONOUS;
    struct running_call *call = call_begin_job(station, job, clock_steady_ms());
    if (station_is_isolated(station)) {
        bool is_over = false;
        call->is_over = &is_over;
        call_start_on_loop(call);
        while (!is_over)
            pthread_cond_wait(&pool->engine->changed, &pool->engine->lock);
    } else {
        call_run_here(call);
        pool_pump(pool);
    }
}

static struct station *station_of(const struct engine *engine, const errand_job *job) {
    struct station **station = (struct station **)engine->stations->pdata;
    while ((*station)->handler != job->handler)
        station++;
    return *station;
}

/* As in Spring, the job that makes a pool grow is the one that the new thread runs first. */
static void admit(struct engine *engine, errand_job *job, const struct arrival *arrival,
                  struct job_list *for_the_caller) {
    struct station *station = station_of(engine, job);
    bool can_start = arrival_can_start(arrival, station);
    job->fills_queue = !arrival->is_delayed;
    count(station, (struct load){.queued = arrival->is_delayed}, -1);
    station_hold(station, job);
    if (!make_room(station, can_start)) {
        discard(job);
    } else if (!can_start || engine->phase == PHASE_STOPPING) {
        station_skip(station, job); /* the back end keeps it for a claim */
    } else if (is_for_the_caller(station, arrival)) {
        job_list_push(for_the_caller, job);
    } else {
        (pool_grow_if_due(station->pool) ? job_list_push_front : job_list_push)(&station->admitted,
                                                                                job);
        pool_pump(station->pool);
        /* No thread is on its way. The dispatcher sees to it that one comes, if one may. */
        if (!engine->rounds_are_frequent && !station->pool->thread_is_coming &&
            station_can_call(station))
            engine_wake(engine);
    }
}

static errand_status check_handled(const struct engine *engine, const errand_request *request) {
    for (guint i = 0; i < engine->stations->len; i++)
        if (arrival_is_for(&(struct arrival){.request = request}, engine->stations->pdata[i]))
            return ERRAND_OK;
    return errand_fail(ERRAND_NOT_FOUND,
                       "no handler of this process has queue %s, and memory mode has no other",
                       request->queue);
}

/* Entered and left with the lock. The room is taken first, since the payload is copied without it.
 */
static errand_status submit_one(struct engine *engine, struct submission one,
                                const struct arrival *arrival) {
    errand_status status = room_await(engine, arrival);
    if (status || (status = check_handled(engine, arrival->request)))
        return status;
    g_autofree const struct handler_settings **handlers =
        g_new(const struct handler_settings *, engine->stations->len + 1);
    size_t copy_count = 0;
    for (guint i = 0; i < engine->stations->len; i++) {
        struct station *station = engine->stations->pdata[i];
        if (!arrival_is_for(arrival, station))
            continue;
        count(station, (struct load){1, 1, arrival->request->size}, +1);
        handlers[copy_count++] = station->handler;
    }
    handlers[copy_count] = NULL;

    struct job_list copies = {0}, for_the_caller = {0};
    one.handlers = handlers;
    one.copies = &copies;
    engine->admissions++;
    pthread_mutex_unlock(&engine->lock);
    engine->backend->ops->put(engine->backend, &one);
    pthread_mutex_lock(&engine->lock);
    for (errand_job *job; (job = job_list_pop(&copies));)
        admit(engine, job, arrival, &for_the_caller);
    if (--engine->admissions == 0 && (engine->is_reloading || engine->phase == PHASE_STOPPING))
        pthread_cond_broadcast(&engine->changed);
    for (errand_job *job; (job = job_list_pop(&for_the_caller));)
        run_for_the_caller(job);
    return ERRAND_OK;
}

static errand_status submit_all(struct engine *engine, const struct submission *submission,
                                bool is_tick) {
    const errand_request *requests = submission->requests;
    errand_status status = ERRAND_OK;
    pthread_mutex_lock(&engine->lock);
    for (size_t i = 1; i < submission->count && !status; i++)
        if (requests[i].queue != requests[i - 1].queue)
            status = check_handled(engine, &requests[i]);
    for (size_t i = 0; i < submission->count && !status; i++) {
        struct submission one = *submission;
        one.requests += i;
        one.ids += i;
        one.count = 1;
        struct arrival arrival = {&requests[i], submission->skipped_handlers,
                                  requests[i].delay_ms > 0 || requests[i].at_ms > 0, is_tick,
                                  call_of_this_thread(engine)};
        status = submit_one(engine, one, &arrival);
    }
    pthread_mutex_unlock(&engine->lock);
    return status;
}

errand_status admission_submit_tick(void *context, const struct submission *submission) {
    return submit_all(context, submission, true);
}

errand_status engine_submit(struct engine *engine, const struct submission *submission) {
    call_note_submission(engine, submission);
    return engine->has_backlog ? engine->backend->ops->put(engine->backend, submission)
                               : submit_all(engine, submission, false);
}
