/* Submitting a task, and what happens to one that finds no room. */
#include "executor/future.h"
#include "executor/pool.h"
#include "executor/task.h"

#include <sched.h>

enum {
    LONG_QUEUE = 1000,
    FIRST_PAUSE_NS = 20000,
    LAST_PAUSE_NS = 320000,
    ADAPTER_RETRY_MS = 10,
};

errand_status executor_check(const errand_executor *executor) {
    if (!executor)
        return errand_fail(ERRAND_INVALID, "the executor is NULL");
    if (executor_is_inherited(executor))
        return errand_fail(ERRAND_CLOSED, "an executor cannot be used after fork");
    return ERRAND_OK;
}

errand_status executor_check_task(const errand_executor *executor, const errand_task *task) {
    if (!task->run)
        return errand_fail(ERRAND_INVALID, "the task has no function to run");
    return executor_check(executor);
}

errand_status executor_fail_closed(void) {
    return errand_fail(ERRAND_CLOSED, "the executor has been shut down");
}

static errand_status fail_full(const errand_executor *executor) {
    return errand_fail(ERRAND_REJECTED, "executor \"%s\" is full: every thread is busy and %s",
                       executor->options.thread_name_prefix,
                       executor->options.queue_capacity ? "its queue has no room"
                                                        : "it has no queue");
}

static errand_status place(errand_executor *executor, const errand_task *task) {
    return pool_place(executor, task, executor_placement(executor));
}

static errand_status replace_oldest(errand_executor *executor, const errand_task *task) {
    if (executor->options.queue_capacity == 0 || executor->options.execute) {
        task_drop(task); /* with no queue, the newest task is also the oldest */
        return ERRAND_OK;
    }
    errand_status status = ERRAND_REJECTED;
    while (status == ERRAND_REJECTED) {
        errand_task oldest;
        if (queue_take(&executor->queue, &oldest))
            task_drop(&oldest);
        status = place(executor, task);
    }
    return status;
}

static errand_status wait_for_room(errand_executor *executor, const errand_task *task) {
    int64_t deadline = deadline_after(executor->options.block_timeout_ms);
    errand_status status = ERRAND_REJECTED;
    /* A long queue keeps the threads busy, so let it drain rather than wake for each free slot. */
    int64_t longest_pause = executor->queue.capacity >= LONG_QUEUE ? LAST_PAUSE_NS : 0;
    for (int64_t pause = FIRST_PAUSE_NS; pause <= longest_pause && status == ERRAND_REJECTED;
         pause *= 4) {
        sleep_until(earlier(monotonic_ns() + pause, deadline));
        status = place(executor, task);
    }
    while (status == ERRAND_REJECTED) {
        uint32_t vacancy = atomic_fetch_or(&executor->vacancy, 1) | 1;
        status = place(executor, task);
        if (status != ERRAND_REJECTED)
            break;
        if (monotonic_ns() >= deadline)
            return fail_full(executor);
        /* A foreign executor does not say when other people's tasks make room. */
        int64_t retry = executor->options.execute ? deadline_after(ADAPTER_RETRY_MS) : deadline;
        futex_sleep(&executor->vacancy, vacancy, earlier(retry, deadline));
    }
    return status;
}

static errand_status apply_policy(errand_executor *executor, const errand_task *task,
                                  void *argument) {
    const errand_executor_options *options = &executor->options;
    struct worker *worker = this_thread.worker;
    switch (options->rejection) {
    case ERRAND_REJECT_BLOCK:
        /* A pool's own threads make the room, so they must not all wait for it. */
        if (!worker || worker->executor != executor)
            return wait_for_room(executor, task);
        __attribute__((fallthrough));
    case ERRAND_REJECT_CALLER_RUNS:
        task_run_here(executor, task);
        return ERRAND_OK;
    case ERRAND_REJECT_DISCARD:
        task_drop(task);
        return ERRAND_OK;
    case ERRAND_REJECT_DISCARD_OLDEST:
        return replace_oldest(executor, task);
    case ERRAND_REJECT_CUSTOM:
        return options->on_rejected(executor, *task, argument, options->data);
    case ERRAND_REJECT_ABORT:
        break;
    }
    return fail_full(executor);
}

/* `future` is the one that `task` stands for, if any, and `argument` is the caller's own. */
static errand_status place_or_reject(errand_executor *executor, const errand_task *task,
                                     errand_future *future, void *argument) {
    errand_status status = place(executor, task);
    if (status == ERRAND_CLOSED)
        executor->rejected++;
    if (status != ERRAND_REJECTED)
        return status;

    errand_rejection policy = executor->options.rejection;
    if (future && policy == ERRAND_REJECT_CUSTOM)
        future->executor = NULL; /* the callback may send it anywhere */
    if (policy != ERRAND_REJECT_BLOCK)
        executor->rejected++;
    executor_ref(executor); /* it may be shut down and destroyed meanwhile */
    status = apply_policy(executor, task, argument);
    if (policy == ERRAND_REJECT_BLOCK && status != ERRAND_OK)
        executor->rejected++;
    executor_unref(executor);
    return status;
}

static ALWAYS_INLINE bool push(errand_executor *executor, errand_task task) {
    enum queue_result result = QUEUE_REFUSED;
    if (LIKELY(!executor->options.grow_first))
        while (UNLIKELY((result = queue_try_push(&executor->queue, &task)) == QUEUE_CONTENDED))
            sched_yield(); /* two submitters in turn are much faster than two at once */
    if (UNLIKELY(result == QUEUE_REFUSED))
        return false;
    if (UNLIKELY(executor->unwatched))
        pool_wake_watcher(executor);
    return true;
}

static ALWAYS_INLINE errand_status submit(errand_executor *executor, errand_task task,
                                          errand_future **future, void *argument) {
    if (!future) {
        if (LIKELY(push(executor, task)))
            return ERRAND_OK;
        errand_task refused = {task.run, task.argument,
                               task.dropped}; /* keeps `task` in registers */
        return place_or_reject(executor, &refused, NULL, argument);
    }
    errand_future *created = future_create_for(executor, task, 0);
    if (UNLIKELY(!created))
        return fail_out_of_memory();
    if (UNLIKELY(!push(executor, future_as_task(created)))) {
        errand_task refused = future_as_task(created);
        errand_status status = place_or_reject(executor, &refused, created, argument);
        if (status != ERRAND_OK) {
            future_recycle(created);
            return status;
        }
    }
    *future = created;
    return ERRAND_OK;
}

static NOINLINE errand_status submit_with_care(errand_executor *executor, errand_task_fn run,
                                               void *argument, void (*dropped)(void *),
                                               errand_future **future) {
    errand_task task = {run, argument, dropped};
    errand_status status = executor_check_task(executor, &task);
    if (status == ERRAND_OK)
        status = task_decorate(executor, &task, false);
    if (status != ERRAND_OK)
        return status;
    status = submit(executor, task, future, argument);
    if (status != ERRAND_OK)
        task_undecorate(&task);
    return status;
}

errand_status errand_executor_submit_fn(errand_executor *executor, errand_task_fn run,
                                        void *argument, void (*dropped)(void *),
                                        errand_future **future) {
    if (UNLIKELY(!executor || !run || executor_is_inherited(executor) ||
                 executor->options.decorator.around))
        return submit_with_care(executor, run, argument, dropped, future);
    return submit(executor, (errand_task){run, argument, dropped}, future, argument);
}

errand_status errand_executor_offer(errand_executor *executor, errand_task task) {
    errand_status status = executor_check_task(executor, &task);
    if (status == ERRAND_OK)
        status = task_decorate(executor, &task, false);
    if (status != ERRAND_OK)
        return status;
    status = pool_place(executor, &task, THREAD_FIRST);
    if (status != ERRAND_OK)
        task_undecorate(&task);
    return status == ERRAND_REJECTED ? fail_full(executor) : status;
}
