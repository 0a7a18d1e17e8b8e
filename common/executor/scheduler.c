/* Delayed and repeating tasks. An executor that has any gets one more thread, which only keeps
 * time: it passes each task to the pool when it is due. */
#include <errand/scheduler.h>

#include "executor/future.h"
#include "executor/pool.h"
#include "executor/task.h"

#include <stdlib.h>

enum { RETRY_MS = 2 };

enum repetition { ONCE, FIXED_RATE, FIXED_DELAY };

struct schedule {
    struct timer timer;
    struct watcher watcher;
    _Atomic int references; /* the timer's, and the watcher's */
    errand_executor *executor;
    errand_future *future; /* a reference; NULL for a single task that nobody awaits */
    errand_task task;
    errand_task entry; /* what the pool is given */
    enum repetition repetition;
    int64_t interval_ms;
};

static void schedule_unref(struct schedule *schedule) {
    if (--schedule->references > 0)
        return;
    errand_executor *executor = schedule->executor;
    pthread_mutex_lock(&executor->lock);
    timers_unreserve(&executor->timers);
    pthread_mutex_unlock(&executor->lock);
    errand_future_unref(schedule->future);
    free(schedule);
    executor_unref(executor);
}

/* For a schedule that is in neither the heap nor the pool. */
static void give_up(struct schedule *schedule) {
    if (schedule->repetition == ONCE) {
        task_drop(&schedule->entry);
    } else {
        task_drop(&schedule->task);
        errand_future_fail(schedule->future, ERRAND_CANCELLED, "the executor has been shut down");
    }
    schedule_unref(schedule);
}

void scheduler_wake(errand_executor *executor) {
    if (executor->keeps_time && !atomic_exchange(&executor->timers_changed, 1))
        futex_wake_all(&executor->timers_changed);
}

static void arm(struct schedule *schedule) {
    errand_executor *executor = schedule->executor;
    pthread_mutex_lock(&executor->lock);
    bool wanted = !executor->closed && !errand_future_is_done(schedule->future);
    if (wanted)
        timers_add(&executor->timers, &schedule->timer);
    if (timers_first(&executor->timers) == &schedule->timer)
        scheduler_wake(executor);
    pthread_mutex_unlock(&executor->lock);
    if (!wanted)
        give_up(schedule);
}

/* A cancelled schedule leaves the heap at once, however far off it is. */
static void on_resolved(struct watcher *watcher, errand_future *future) {
    (void)future;
    struct schedule *schedule = (void *)((char *)watcher - offsetof(struct schedule, watcher));
    errand_executor *executor = schedule->executor;
    pthread_mutex_lock(&executor->lock);
    bool was_armed = schedule->timer.position != 0;
    if (was_armed)
        timers_remove(&executor->timers, &schedule->timer);
    pthread_mutex_unlock(&executor->lock);
    if (was_armed) {
        schedule->references--; /* never the last: the timer's is now ours too */
        give_up(schedule);
    } else {
        schedule_unref(schedule);
    }
}

/* Also stands in for a run that the pool discards, which must not end the series. */
static void arm_next_run(void *argument) {
    struct schedule *schedule = argument;
    int64_t from = schedule->repetition == FIXED_RATE ? schedule->timer.due : monotonic_ns();
    schedule->timer.due = deadline_from(from, schedule->interval_ms);
    arm(schedule);
}

static errand_status run_repetition(void *argument, void **value) {
    (void)value;
    struct schedule *schedule = argument;
    struct thread_state *thread = thread_state();
    thread->frame.future = schedule->future;
    if (!errand_future_is_done(schedule->future))
        task_run(thread, &schedule->task);
    thread->frame.future = NULL;
    arm_next_run(schedule);
    return ERRAND_OK;
}

/* False if the pool had no room. */
static bool fire(struct schedule *schedule) {
    errand_executor *executor = schedule->executor;
    bool once = schedule->repetition == ONCE;
    if (once && schedule->future)
        schedule->future->state &= ~(uint32_t)FUTURE_NOT_DUE;
    errand_task entry = schedule->entry;
    errand_status status = pool_place(executor, &entry, executor_placement(executor));
    if (status != ERRAND_OK)
        arm(schedule);
    else if (once)
        schedule_unref(schedule);
    return status == ERRAND_OK || status == ERRAND_CLOSED;
}

static void *keep_time(void *argument) {
    errand_executor *executor = argument;
    thread_set_name(executor->options.thread_name_prefix, "timer");
    int64_t retry_at = 0;
    pthread_mutex_lock(&executor->lock);
    for (struct timer *first; (first = timers_first(&executor->timers)) || !executor->closed;) {
        int64_t due = !first ? NO_DEADLINE : first->due > retry_at ? first->due : retry_at;
        bool closed = executor->closed;
        bool is_due = first && (closed || due <= monotonic_ns());
        if (is_due)
            timers_remove(&executor->timers, first);
        executor->timers_changed = 0;
        pthread_mutex_unlock(&executor->lock);

        if (!is_due)
            futex_sleep(&executor->timers_changed, 0, due);
        else if (closed)
            give_up((struct schedule *)first);
        else if (!fire((struct schedule *)first))
            retry_at = deadline_after(RETRY_MS);
        pthread_mutex_lock(&executor->lock);
    }
    executor->keeps_time = false;
    executor_leave(executor);
    return NULL;
}

/* Needs the lock. */
static errand_status reserve_timer(errand_executor *executor) {
    if (executor->closed) {
        executor->rejected++;
        return executor_fail_closed();
    }
    if (!executor->keeps_time) {
        errand_status status = thread_start(keep_time, executor);
        if (status != ERRAND_OK)
            return status;
        executor->keeps_time = true;
        executor_ref(executor);
    }
    return timers_reserve(&executor->timers) ? ERRAND_OK : fail_out_of_memory();
}

/* Fills in `entry`, and `future` with one reference more than the schedule keeps. */
static bool make_entry(struct schedule *schedule, bool awaited) {
    if (schedule->repetition != ONCE) {
        schedule->entry = (errand_task){run_repetition, schedule, arm_next_run};
        schedule->future = future_create(2 * FUTURE_REF);
    } else if (awaited) {
        schedule->future =
            future_create_for(schedule->executor, schedule->task, FUTURE_NOT_DUE + FUTURE_REF);
        schedule->entry = future_as_task(schedule->future);
    } else {
        schedule->entry = schedule->task;
        return true;
    }
    return schedule->future != NULL;
}

static errand_status prepare(struct schedule *schedule, bool awaited) {
    errand_executor *executor = schedule->executor;
    errand_status status = task_decorate(executor, &schedule->task, schedule->repetition != ONCE);
    if (status != ERRAND_OK)
        return status;
    if (make_entry(schedule, awaited)) {
        pthread_mutex_lock(&executor->lock);
        status = reserve_timer(executor);
        pthread_mutex_unlock(&executor->lock);
    } else {
        status = fail_out_of_memory();
    }
    if (status != ERRAND_OK && schedule->future)
        future_recycle(schedule->future);
    if (status != ERRAND_OK)
        task_undecorate(&schedule->task);
    return status;
}

static errand_status start(errand_executor *executor, errand_task task, int64_t delay_ms,
                           enum repetition repetition, int64_t interval_ms,
                           errand_future **future) {
    errand_status status = executor_check_task(executor, &task);
    if (status != ERRAND_OK)
        return status;
    if (delay_ms < 0)
        return errand_fail(ERRAND_INVALID, "the delay cannot be negative");
    if (repetition != ONCE && interval_ms < 1)
        return errand_fail(ERRAND_INVALID, "a task cannot repeat more often than every 1 ms");
    struct schedule *schedule = malloc(sizeof *schedule);
    if (!schedule)
        return fail_out_of_memory();
    *schedule = (struct schedule){.timer.due = deadline_after(delay_ms),
                                  .watcher.notify = on_resolved,
                                  .references = 1,
                                  .executor = executor,
                                  .task = task,
                                  .repetition = repetition,
                                  .interval_ms = interval_ms};
    status = prepare(schedule, future != NULL);
    if (status != ERRAND_OK) {
        free(schedule);
        return status;
    }

    executor_ref(executor);
    if (schedule->future) {
        schedule->references++;
        future_watch(schedule->future, &schedule->watcher);
    }
    if (future)
        *future = schedule->future;
    else
        errand_future_unref(schedule->future);
    arm(schedule);
    return ERRAND_OK;
}

errand_status errand_executor_schedule_after(errand_executor *executor, errand_task task,
                                             int64_t delay_ms, errand_future **future) {
    return start(executor, task, delay_ms, ONCE, 0, future);
}

errand_status errand_executor_schedule_at_fixed_rate(errand_executor *executor, errand_task task,
                                                     int64_t delay_ms, int64_t period_ms,
                                                     errand_future **future) {
    return start(executor, task, delay_ms, FIXED_RATE, period_ms, future);
}

errand_status errand_executor_schedule_with_fixed_delay(errand_executor *executor, errand_task task,
                                                        int64_t delay_ms, int64_t pause_ms,
                                                        errand_future **future) {
    return start(executor, task, delay_ms, FIXED_DELAY, pause_ms, future);
}
