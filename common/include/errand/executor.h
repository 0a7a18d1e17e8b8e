/* Thread pools that behave as Spring's ThreadPoolTaskExecutor does: a task goes to a new core
 * thread, else the queue, else a new thread up to the maximum, else the rejection policy. */
#ifndef ERRAND_EXECUTOR_H
#define ERRAND_EXECUTOR_H

#include <errand/future.h>
#include <errand/status.h>

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For queue_capacity and max_pool_size: no limit. */
#define ERRAND_UNBOUNDED (-1)

typedef struct errand_executor errand_executor;

/* Fails with `return errand_fail(...)`. What it stores in `*value` is its future's value. */
typedef errand_status (*errand_task_fn)(void *argument, void **value);

typedef struct errand_task {
    errand_task_fn run;
    void *argument;
    /* Optional. Called instead of `run` when an accepted task is discarded or cancelled, but not
     * when the submit returns an error. */
    void (*dropped)(void *argument);
} errand_task;

/* What a full pool does with one more task. After shutdown, all return ERRAND_CLOSED. */
typedef enum errand_rejection {
    ERRAND_REJECT_ABORT,          /* return ERRAND_REJECTED */
    ERRAND_REJECT_CALLER_RUNS,    /* run it on the submitting thread */
    ERRAND_REJECT_DISCARD,        /* cancel it */
    ERRAND_REJECT_DISCARD_OLDEST, /* cancel the task that has been queued longest */
    ERRAND_REJECT_BLOCK,          /* wait block_timeout_ms for room, then return ERRAND_REJECTED */
    ERRAND_REJECT_CUSTOM,         /* call on_rejected */
} errand_rejection;

typedef enum errand_strategy {
    ERRAND_STRATEGY_POOL,
    ERRAND_STRATEGY_THREAD_PER_TASK, /* as a pool, but no thread runs a second task */
    ERRAND_STRATEGY_SYNCHRONOUS,     /* runs each task inside its submit, for tests */
    ERRAND_STRATEGY_ADAPTER,         /* passes each task to `execute` */
} errand_strategy;

/* Carries context, such as a trace id, from the submitting thread to the one that runs the task. */
typedef struct errand_decorator {
    void *(*capture)(void *data); /* on the submitting thread; returns the context */
    /* On the thread that runs the task. Calls run(argument, value), once. */
    errand_status (*around)(void *context, errand_task_fn run, void *argument, void **value);
    void (*release)(void *context); /* optional; once, whether or not the task ran */
} errand_decorator;

/* Start from errand_executor_defaults() or one of the presets below it. */
typedef struct errand_executor_options {
    errand_strategy strategy;
    int core_pool_size;    /* 8 */
    int max_pool_size;     /* 8 */
    int queue_capacity;    /* 10000; 0 hands each task straight to a thread */
    int64_t keep_alive_ms; /* 60 s: how long a thread beyond the core may be idle */
    bool allow_core_thread_timeout;
    bool prestart;   /* start the core threads at once */
    bool grow_first; /* an idle thread, else a new one up to the maximum, and only then the queue */
    bool daemon;     /* exit() does not wait for this executor's tasks */
    errand_rejection rejection;     /* abort */
    int64_t block_timeout_ms;       /* ERRAND_FOREVER */
    const char *thread_name_prefix; /* "errand-"; cut so that name and number fit in 15 bytes */

    void *data; /* passed to the callbacks below */
    /* Told when a task without a future fails. NULL writes a line to standard error. */
    void (*on_error)(errand_status status, const char *message, void *data);
    /* Its status is the submit's. ERRAND_OK takes `task` over: submit it elsewhere, or call one of
     * its functions, once. `argument` is that of the task as it was submitted. */
    errand_status (*on_rejected)(errand_executor *executor, errand_task task, void *argument,
                                 void *data);
    /* Returns ERRAND_OK if it will call run(argument) once, on any thread. ERRAND_REJECTED applies
     * the rejection policy. */
    errand_status (*execute)(void (*run)(void *), void *argument, void *data);
    errand_decorator decorator;
    void *reserved[8]; /* zero */
} errand_executor_options;

typedef struct errand_executor_stats {
    int core_pool_size;
    int max_pool_size;
    int pool_size;
    int largest_pool_size;
    int active_count;
    uint64_t queue_size;
    uint64_t completed;    /* taken up by the executor and ended, in any way */
    uint64_t rejected;     /* met the rejection policy, or came after shutdown */
    int64_t waiting_count; /* threads that are asleep in errand_future_wait() */
    uint64_t reserved[7];
} errand_executor_stats;

ERRAND_API errand_executor_options errand_executor_defaults(void);
/* No queue: reuses idle threads and starts others, up to `limit`; then the submitter waits. */
ERRAND_API errand_executor_options errand_executor_cached(int limit);
/* A new thread for each task, `limit` at a time; then the submitter waits. */
ERRAND_API errand_executor_options errand_executor_thread_per_task(int limit);

/* ERRAND_INVALID, with the reason, for options that errand_executor_create() would refuse. */
ERRAND_API errand_status errand_executor_validate(const errand_executor_options *options);
/* NULL options are the defaults. */
ERRAND_API errand_status errand_executor_create(const errand_executor_options *options,
                                                errand_executor **executor);

/* errand_executor_submit() with the task's fields passed in registers, which is faster. */
ERRAND_API errand_status errand_executor_submit_fn(errand_executor *executor, errand_task_fn run,
                                                   void *argument, void (*dropped)(void *),
                                                   errand_future **future);

/* With a NULL `future` the task is fire and forget, and a failure goes to on_error. */
static inline errand_status errand_executor_submit(errand_executor *executor, errand_task task,
                                                   errand_future **future) {
    return errand_executor_submit_fn(executor, task.run, task.argument, task.dropped, future);
}

/* An idle thread, else a new thread up to the maximum, else the queue, else ERRAND_REJECTED. Never
 * blocks, never applies the rejection policy, and is not counted as a rejection. */
ERRAND_API errand_status errand_executor_offer(errand_executor *executor, errand_task task);

/* Threads beyond the new maximum end after their task; those beyond the core, after keep-alive. */
ERRAND_API errand_status errand_executor_resize(errand_executor *executor, int core_pool_size,
                                                int max_pool_size);
ERRAND_API void errand_executor_get_stats(errand_executor *executor, errand_executor_stats *stats);

/* Refuses new tasks and waits up to `await_ms` for the rest; ERRAND_TIMED_OUT if some still run.
 * `cancel_queued` drops the queued tasks and asks the running ones to stop. May be repeated. */
ERRAND_API errand_status errand_executor_shutdown(errand_executor *executor, bool cancel_queued,
                                                  int64_t await_ms);
/* Finishes every task first, unless shutdown was called: then it never waits, and a thread that is
 * still running frees the executor when it ends. */
ERRAND_API void errand_executor_destroy(errand_executor *executor);

/* Gives the executor a name, process-wide, until it is destroyed. Unless one is registered as
 * "default" before that name is first used, an executor with the default options takes it. */
ERRAND_API errand_status errand_executor_register(errand_executor *executor, const char *name);
/* The executor stays its creator's. In both calls a NULL name means "default". */
ERRAND_API errand_status errand_executor_find(const char *name, errand_executor **executor);
ERRAND_API errand_status errand_executor_submit_to(const char *name, errand_task task,
                                                   errand_future **future);

/* Inside a task: true once its future was cancelled, or its executor shut down with cancel. */
ERRAND_API bool errand_task_should_stop(void);
/* Inside a task, until it passes NULL: `hook` is called on its thread as errand_future_wait()
 * begins to wait and as it ends, so that the task's owner can let other work run meanwhile. */
ERRAND_API void errand_task_on_wait(void (*hook)(bool is_waiting, void *data), void *data);
/* Inside a task or a step: `destroy` frees its value with the future, or at once if none has it. */
ERRAND_API void errand_task_free_value_with(void (*destroy)(void *));

#ifdef __cplusplus
}
#endif

#endif
