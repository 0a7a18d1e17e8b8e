/* An executor's life: created, resized, shut down, freed. */
#include "executor/pool.h"
#include "executor/task.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int or_int_max(int limit) {
    return limit == ERRAND_UNBOUNDED ? INT_MAX : limit;
}

static errand_status execute_now(void (*run)(void *), void *argument, void *data) {
    (void)data;
    run(argument);
    return ERRAND_OK;
}

void executor_ref(errand_executor *executor) {
    executor->references++;
}

void executor_unref(errand_executor *executor) {
    if (--executor->references > 0)
        return;
    if (executor->has_unjoined)
        pthread_detach(executor->unjoined);
    pthread_mutex_destroy(&executor->lock);
    timers_finish(&executor->timers);
    queue_finish(&executor->queue);
    free(executor);
}

/* Releases the lock, and joins the thread that ended last. `successor` takes its place. */
static void unlock_and_join(errand_executor *executor, const pthread_t *successor) {
    bool must_join = executor->has_unjoined;
    pthread_t ended = executor->unjoined;
    executor->has_unjoined = successor != NULL;
    if (successor)
        executor->unjoined = *successor;
    pool_unlock(executor);
    pool_announce_room(executor);
    if (must_join)
        pthread_join(ended, NULL);
}

void executor_leave(errand_executor *executor) {
    pthread_t self = pthread_self();
    unlock_and_join(executor, &self);
    executor_unref(executor);
}

/* Needs the lock. */
static errand_status start_idle_threads(errand_executor *executor, int64_t count) {
    errand_status status = ERRAND_OK;
    for (; count > 0 && executor->size < executor->options.max_pool_size && !status; count--)
        status = worker_start(executor, NULL);
    return status;
}

static errand_executor *allocate(const errand_executor_options *options) {
    const char *prefix = options->thread_name_prefix ? options->thread_name_prefix : "errand-";
    size_t prefix_size = strlen(prefix) + 1;
    void *memory = NULL;
    if (posix_memalign(&memory, _Alignof(errand_executor), sizeof(errand_executor) + prefix_size))
        return NULL;
    errand_executor *executor = memory;
    *executor = (errand_executor){.options = *options,
                                  .fork_generation = fork_generation,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .gate_shut = true,
                                  .references = 1};
    executor->options.thread_name_prefix = memcpy(executor + 1, prefix, prefix_size);
    executor->options.max_pool_size = or_int_max(options->max_pool_size);
    if (options->strategy == ERRAND_STRATEGY_SYNCHRONOUS)
        executor->options.execute = execute_now;
    if (queue_init(&executor->queue, or_int_max(options->queue_capacity)) == ERRAND_OK)
        return executor;
    free(executor);
    return NULL;
}

errand_status errand_executor_create(const errand_executor_options *options,
                                     errand_executor **executor) {
    errand_executor_options chosen = options ? *options : errand_executor_defaults();
    if (!executor)
        return errand_fail(ERRAND_INVALID, "there is nowhere to put the executor");
    errand_status status = errand_executor_validate(&chosen);
    if (status != ERRAND_OK)
        return status;
    errand_executor *created = allocate(&chosen);
    if (!created)
        return fail_out_of_memory();
    registry_add(created);

    if (chosen.prestart && !created->options.execute) {
        pthread_mutex_lock(&created->lock);
        status = start_idle_threads(created, chosen.core_pool_size);
        pool_unlock(created);
    }
    if (status == ERRAND_OK)
        *executor = created;
    else
        errand_executor_destroy(created);
    return status;
}

/* Needs the lock. */
static errand_status set_sizes(errand_executor *executor, int core, int max) {
    errand_executor_options *options = &executor->options;
    errand_executor_options wanted = errand_executor_defaults();
    wanted.core_pool_size = core;
    wanted.max_pool_size = max;
    errand_status status = errand_executor_validate(&wanted);
    if (status != ERRAND_OK)
        return status;
    if (options->execute)
        return errand_fail(ERRAND_UNSUPPORTED, "this executor has no threads to resize");

    int64_t missing = (options->grow_first ? or_int_max(max) : core) - executor->size;
    int64_t unserved = queue_size(&executor->queue) - executor->idle_count;
    options->core_pool_size = core;
    options->max_pool_size = or_int_max(max);
    pool_wake_idle(executor); /* to look at their time limits again */
    return executor->cancelling
               ? ERRAND_OK
               : start_idle_threads(executor, missing < unserved ? missing : unserved);
}

errand_status errand_executor_resize(errand_executor *executor, int core_pool_size,
                                     int max_pool_size) {
    errand_status status = executor_check(executor);
    if (status != ERRAND_OK)
        return status;
    pthread_mutex_lock(&executor->lock);
    status = set_sizes(executor, core_pool_size, max_pool_size);
    pool_unlock(executor);
    pool_announce_room(executor);
    return status;
}

void errand_executor_get_stats(errand_executor *executor, errand_executor_stats *stats) {
    *stats = (errand_executor_stats){0};
    if (!executor || executor_is_inherited(executor))
        return;
    pthread_mutex_lock(&executor->lock);
    int max = executor->options.max_pool_size;
    int64_t queued = queue_size(&executor->queue) - executor->spent;
    stats->core_pool_size = executor->options.core_pool_size;
    stats->max_pool_size = max == INT_MAX ? ERRAND_UNBOUNDED : max;
    stats->pool_size = executor->size;
    stats->largest_pool_size = executor->largest_size;
    stats->active_count = executor->size - executor->idle_count + executor->adapted_count;
    stats->waiting_count = executor->awaiting;
    stats->queue_size = queued > 0 ? queued : 0;
    stats->completed = executor->completed;
    stats->rejected = executor->rejected;
    struct worker *worker;
    LIST_FOREACH(worker, &executor->workers, all_link) {
        stats->completed += atomic_load_explicit(&worker->completed, memory_order_relaxed);
    }
    pthread_mutex_unlock(&executor->lock);
}

static void close_executor(errand_executor *executor, bool cancel_queued) {
    pthread_mutex_lock(&executor->lock);
    executor->closed = true;
    if (cancel_queued)
        executor->cancelling = true;
    pool_wake_idle(executor);
    scheduler_wake(executor);
    pool_unlock(executor);
    pool_announce_room(executor);

    errand_task task;
    while (executor->cancelling && queue_take(&executor->queue, &task))
        task_drop(&task);
}

/* Needs the lock. */
static bool has_work(errand_executor *executor) {
    return executor->size > executor->idle_count || executor->adapted_count > 0 ||
           queue_size(&executor->queue) > 0;
}

errand_status errand_executor_shutdown(errand_executor *executor, bool cancel_queued,
                                       int64_t await_ms) {
    errand_status status = executor_check(executor);
    if (status != ERRAND_OK)
        return status;
    int64_t deadline = deadline_after(await_ms);
    close_executor(executor, cancel_queued);
    if (this_thread.frame.executor == executor ||
        (this_thread.worker && this_thread.worker->executor == executor))
        return errand_fail(ERRAND_TIMED_OUT, "a task cannot wait for its own executor to end");

    while (!executor->terminated && futex_sleep(&executor->terminated, 0, deadline)) {
    }
    pthread_mutex_lock(&executor->lock);
    bool finished = !has_work(executor);
    pthread_mutex_unlock(&executor->lock);
    if (!finished)
        return errand_fail(ERRAND_TIMED_OUT, "tasks still run after %lld ms", (long long)await_ms);

    while (!executor->terminated) /* only idle threads are left, and they are on their way out */
        futex_sleep(&executor->terminated, 0, NO_DEADLINE);
    pthread_mutex_lock(&executor->lock);
    unlock_and_join(executor, NULL);
    return ERRAND_OK;
}

void errand_executor_destroy(errand_executor *executor) {
    if (!executor || executor_is_inherited(executor))
        return; /* a thread of the parent may have been changing it at the fork */
    registry_remove(executor);
    pthread_mutex_lock(&executor->lock);
    bool closed = executor->closed;
    pthread_mutex_unlock(&executor->lock);
    if (!closed)
        errand_executor_shutdown(executor, false, ERRAND_FOREVER);
    executor_unref(executor);
}
