/* What the engine's files share. */
#pragma once

#include "engine/engine.h"
#include "engine/lanes.h"
#include "engine/window.h"
#include "job/alarm.h"

#include <pthread.h>

/* An executor at work. */
struct pool {
    struct engine *engine;
    const struct executor_settings *settings;
    errand_executor *executor;
    GPtrArray *stations;
    int threads;
    int calls;
    bool thread_is_coming; /* one was asked for and has not looked for work yet */
    uint64_t completed, refused;

    /* Memory mode. */
    size_t queued;     /* jobs that count against the capacity, running ones included */
    size_t posted;     /* jobs in the executor's own queue */
    size_t unfinished; /* all jobs, with those that wait for a time */
};

/* A handler at work. */
struct station {
    const struct handler_settings *settings;
    struct runner runner;
    struct pool *pool;
    int *free_permits; /* of the resource it uses, or NULL */
    int slots;         /* the most calls at once that its limits allow */
    int calls;
    uint64_t last_turn; /* engine->turns when its latest call began */

    struct job_list ready;
    struct lanes lanes;
    size_t unstarted; /* in `ready` or in a lane */
    size_t unstarted_bytes;
    int64_t fill_by_ms; /* steady clock: a short batch waits until then; or 0 */
    struct window window;
    int64_t progress_ms; /* steady clock: when the dispatcher last saw a job come or go */

    errand_metrics metrics; /* under metrics_lock */
};

/* One call of a handler, on the stack of the thread that makes it. */
struct call {
    GList link; /* in engine->calls */
    struct station *station;
    errand_job **jobs;
    size_t count;
    int64_t deadline_ms; /* steady clock; INT64_MAX once there is none to wait for */
    bool abandoned;
};

enum phase {
    PHASE_NEW,
    PHASE_RUNNING,
    PHASE_STOPPING, /* nothing starts */
};

struct engine {
    const struct settings *settings;
    struct backend *backend;
    struct dispatcher *dispatcher;
    struct schedules *schedules;
    bool has_stuck_handler; /* after the shutdown */

    /* Lock order: start_lock, a back end's locks, lock, an executor's. None is held while a handler
     * runs, and metrics_lock is held alone. */
    pthread_mutex_t start_lock;
    pthread_mutex_t metrics_lock;
    pthread_mutex_t lock;   /* guards the pools, the stations and what follows */
    pthread_cond_t changed; /* room in a pool, the phase, or what engine_wait() waits for */

    _Atomic(enum phase) phase;
    GPtrArray *pools, *stations;
    GPtrArray *handlers; /* each station's settings, in the same order */
    GHashTable *permits; /* resource_settings -> int, how many are free */
    GQueue calls;
    uint64_t turns; /* calls begun */
    struct job_list finished;
    size_t held;             /* jobs taken from the back end that have no verdict yet */
    int64_t sleeps_until_ms; /* the dispatcher, by the steady clock */
    int empty_waiters;
    uint64_t round;
    uint64_t last_idle_round;  /* it held no job, and the store had none to give */
    uint64_t last_empty_round; /* nor any that would come later */
    int64_t store_next_ms;     /* wall clock: when the store expects to have more */

    struct alarm alarm; /* the dispatcher's */
    atomic_bool recall_wanted, interrupted;
};

/* Has the dispatcher make another round. Takes no lock. */
static inline void engine_wake(struct engine *engine) {
    alarm_ring(&engine->alarm);
}
