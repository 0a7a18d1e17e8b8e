/* Waiting for a future, which on a pool thread must not starve the tasks it waits for. */
#include "executor/future.h"
#include "executor/pool.h"

#include <stdlib.h>

enum {
    SPIN_STEP_NS = 2000,
    SPIN_STEPS = 16,
    SHORT_WAIT_NS = 120000,
    STARVATION_CHECK_MS = 10,
};

/* False at the deadline. */
static bool sleep_until_done(errand_future *future, int64_t deadline) {
    for (;;) {
        uint32_t state = atomic_fetch_or(&future->state, FUTURE_SLEPT_ON) | FUTURE_SLEPT_ON;
        if (state & FUTURE_DONE)
            return true;
        if (!futex_sleep(&future->state, state, deadline))
            return false;
    }
}

static bool is_unstarted_task_of(errand_future *future, errand_executor *executor) {
    return (future->state & (FUTURE_OF_TASK | FUTURE_CLAIMED)) == FUTURE_OF_TASK &&
           future->executor == executor;
}

/* A depth-first search of the futures that another depends on. */
struct search {
    uint64_t id;
    errand_future **stack;
    size_t size;
    size_t capacity;
};

/* False when out of memory. */
static bool search_enter(struct search *search, struct sources *sources) {
    if (atomic_exchange(&sources->visit, search->id) == search->id)
        return true;
    if (search->size + sources->count > search->capacity) {
        size_t capacity = 2 * (search->size + sources->count);
        errand_future **stack = reallocarray(search->stack, capacity, sizeof *stack);
        if (!stack)
            return false;
        search->stack = stack;
        search->capacity = capacity;
    }
    for (size_t i = sources->count; i-- > 0;) {
        errand_future *source = sources->each[i].future;
        if (source)
            search->stack[search->size++] = source;
    }
    return true;
}

/* Runs the tasks that `goal` needs from this pool's queue. False if some may be left. */
static bool run_dependencies(struct worker *worker, errand_future *goal, int64_t deadline) {
    static _Atomic uint64_t searches;
    struct search search = {.id = ++searches};
    bool complete = true;
    for (errand_future *future = goal;
         future && !errand_future_is_done(goal) && monotonic_ns() < deadline;
         future = search.size ? search.stack[--search.size] : NULL) {
        uint32_t state = future->state;
        if ((state & (FUTURE_DERIVED | FUTURE_DONE)) == FUTURE_DERIVED)
            complete &= search_enter(&search, future->sources);
        else if (is_unstarted_task_of(future, worker->executor) && (state & FUTURE_NOT_DUE))
            complete = false;
        else if (is_unstarted_task_of(future, worker->executor))
            worker_run_out_of_turn(worker, future);
    }
    free(search.stack);
    return complete;
}

/* A task that is awaited without a limit is run at once. Otherwise running one could overshoot the
 * limit or hold up an any-of, so it is the last resort, for when every thread of the pool waits. */
static void wait_in_pool(struct worker *worker, errand_future *future, int64_t deadline) {
    errand_executor *executor = worker->executor;
    bool is_task = is_unstarted_task_of(future, executor);
    bool may_help = is_task || (future->state & FUTURE_DERIVED);
    if (is_task && deadline == NO_DEADLINE)
        may_help = !run_dependencies(worker, future, deadline);

    while (!errand_future_is_done(future) && monotonic_ns() < deadline) {
        if (may_help && executor->awaiting + 1 >= executor->size)
            may_help = !run_dependencies(worker, future, deadline);
        int64_t next_check = may_help ? deadline_after(STARVATION_CHECK_MS) : NO_DEADLINE;
        executor->awaiting++;
        sleep_until_done(future, earlier(next_check, deadline));
        executor->awaiting--;
    }
}

void errand_task_on_wait(void (*hook)(bool is_waiting, void *data), void *data) {
    this_thread.on_wait = hook;
    this_thread.on_wait_data = data;
}

static void tell_of_wait(bool is_waiting) {
    if (this_thread.on_wait)
        this_thread.on_wait(is_waiting, this_thread.on_wait_data);
}

static NOINLINE void wait_until_done(errand_future *future, int64_t timeout_ms) {
    int64_t deadline = deadline_after(timeout_ms);
    struct worker *worker = this_thread.worker;
    if (worker) {
        tell_of_wait(true);
        wait_in_pool(worker, future, deadline);
        tell_of_wait(false);
        return;
    }
    /* Sleeping and waking take longer than a short task, so linger if the last wait was short. */
    int64_t start = monotonic_ns();
    bool lingers =
        (future->state & FUTURE_OF_TASK) && !this_thread.last_wait_was_long && spinning_helps();
    for (int i = 0; lingers && i < SPIN_STEPS && !(future->state & FUTURE_DONE); i++)
        spin_for(SPIN_STEP_NS);
    if (!(future->state & FUTURE_DONE))
        sleep_until_done(future, deadline);
    this_thread.last_wait_was_long = monotonic_ns() - start > SHORT_WAIT_NS;
}

errand_status errand_future_wait(errand_future *future, int64_t timeout_ms, void **value) {
    if (UNLIKELY(!future))
        return errand_fail(ERRAND_INVALID, "there is no future to wait for");
    if (UNLIKELY(!(future->state & FUTURE_DONE))) {
        if (timeout_ms != 0)
            wait_until_done(future, timeout_ms);
        if (!(future->state & FUTURE_DONE))
            return errand_fail(ERRAND_TIMED_OUT, "no result after %lld ms", (long long)timeout_ms);
    }
    if (UNLIKELY(future->status != ERRAND_OK))
        return errand_fail(future->status, "%s", future->value ? (char *)future->value : "failed");
    if (value)
        *value = future->value;
    return ERRAND_OK;
}
