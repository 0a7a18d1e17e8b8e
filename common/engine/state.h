/* What the engine's files share. docs/architecture.md has the map of the threads. */
#pragma once

#include "engine/engine.h"
#include "engine/lanes.h"
#include "engine/window.h"
#include "job/alarm.h"

#include <pthread.h>

/* A job is not started once its claim is this old. This worker may have been frozen, and the job
 * given to another. */
enum { CLAIM_TRUSTED_MS = 2000 };

/* Memory mode: the jobs that were accepted and have not ended. */
struct load {
    size_t queued;     /* those that count against the capacity, running ones included */
    size_t unfinished; /* all, with those that wait for a time */
    size_t bytes;      /* of all their payloads */
};

/* An executor at work. Its size limits the calls of every kind, though only C code takes a thread.
 */
struct pool {
    struct engine *engine;
    const struct executor_settings *settings;
    errand_executor *executor;
    errand_executor *synchronous; /* with that strategy, the one that takes the name; or NULL */
    GPtrArray *stations;
    bool has_isolated, has_in_process; /* among those */
    int size;
    int calls;
    int waiting_calls; /* of those, the ones that wait for a future, and so lend their place */
    int old_calls;     /* the ones that have run for STALL_MS */
    uint64_t completed, refused;

    int threads;           /* that are working for the engine */
    bool thread_is_coming; /* one more was asked for and has not looked for work yet */
    int extra_threads;     /* that the executor has been allowed beyond its size */

    /* Memory mode, where a pool grows as Spring's does. */
    struct load load;
    int width;             /* how far it has grown */
    int64_t width_used_ms; /* steady clock: when that was last needed */
};

/* A resource at work. */
struct permits {
    int limit, taken;
    int waiting; /* of the takers, those that wait for a future */
};

/* A handler's runner. One that a reload has replaced lasts until its calls have ended. */
struct code {
    struct runner runner;
    int calls;
    bool is_replaced;
    struct chore disposal;
};

/* A time in which a handler's code cannot be reached. One job at a time goes to see if it is back.
 */
struct outage {
    char *cause;                   /* NULL if there is none */
    int64_t since_ms, probe_at_ms; /* steady clock; the second is 0 once it has come */
    int pause_ms;
    bool is_probing;
};

/* A handler at work: its claimed jobs, its calls and its limits. */
struct station {
    struct engine *engine;
    const struct handler_settings *handler;  /* as the back end and the jobs know it */
    const struct handler_settings *settings; /* as of the last reload */
    struct code *code;
    struct pool *pool;
    struct permits *permits; /* or NULL */
    bool is_retiring;        /* a reload has dropped it, and it finishes what it has */
    int slots;               /* the most calls at once that its limits allow */
    int lent_slots;          /* by calls that wait for jobs of this handler */
    int calls;
    uint64_t last_turn; /* engine->turns when its latest call began */
    size_t held;        /* jobs that it has and that have no verdict yet */

    struct job_list ready;
    struct lanes lanes;
    size_t unstarted; /* in `ready` or in a lane */
    size_t unstarted_bytes;
    int64_t fill_by_ms; /* steady clock: a short batch waits until then; or 0 */
    struct window window;
    int64_t progress_ms; /* steady clock: when the dispatcher last saw a job come or go */

    /* Memory mode. */
    struct job_list admitted; /* straight from their submit, beside the claimed ones in `ready` */
    struct load load;

    struct outage outage;
    int64_t usual_ns; /* about as long as its longer calls take; 0 until one has ended */
    const struct running_call *long_call; /* the oldest that has run unusually long; or NULL */
    uint64_t health_version;
    struct health published; /* the dispatcher's own copy */

    errand_metrics metrics; /* under metrics_lock */
};

/* A call, from when it takes its place until it is complete. */
struct running_call {
    struct call call;
    GList link;        /* in engine->calls */
    GList in_starting; /* in engine->starting, until the loop has started it */
    struct station *station;
    struct code *code; /* these four are the station's as they were at the start */
    struct pool *pool;
    struct permits *permits;
    const struct handler_settings *settings;

    int64_t started_ns;    /* steady clock, for the thread that runs it */
    int64_t began_ms;      /* steady clock */
    int64_t deadline_ms;   /* steady clock; INT64_MAX once there is none to wait for */
    int64_t logged_age_ms; /* when it was last said to be unusually long; or 0 */
    bool is_probe, is_booting, is_old, is_abandoned;
    bool is_called_off; /* it was never started, through no fault of its handler */
    bool *is_over;      /* set for a submitter that waits for it; or NULL */

    /* Of C code that waits for other jobs; see threads.c. */
    GSList *fed;     /* the stations that it has submitted jobs to, the latest first */
    GSList *lent_to; /* as many of those as there were when it began to wait */
    int waits;

    errand_job *jobs[];
};

enum phase {
    PHASE_NEW,
    PHASE_RUNNING,
    PHASE_STOPPING, /* see station_is_stopping() */
};

struct engine {
    const struct settings *settings;
    struct backend *backend;
    bool has_backlog; /* false in memory mode */
    struct loop *loop;
    struct dispatcher *dispatcher;
    struct schedules *schedules;
    const GPtrArray *schedule_list;
    atomic_bool has_started;
    bool has_stuck_handler; /* after the shutdown */

    /* Lock order: start_lock, lock, then metrics_lock, an executor's or the loop's. None is held
     * while a handler runs, and `lock` is never held in a call of the back end or the listener. */
    pthread_mutex_t start_lock; /* for a start or a reload */
    pthread_mutex_t metrics_lock;
    pthread_mutex_t lock;   /* guards the structs above and what follows */
    pthread_cond_t changed; /* room in a pool, the phase, or what engine_wait() waits for */

    _Atomic(enum phase) phase;
    GPtrArray *pools;
    GPtrArray *stations;                      /* it changes only between the dispatcher's rounds */
    GPtrArray *former_stations, *former_code; /* kept until the end */
    GHashTable *permits;                      /* by the resource's name */
    GQueue calls;
    GQueue starting;
    struct chore starter;
    uint64_t turns; /* calls begun */
    struct job_list finished;
    GHashTable *progress; /* job -> its latest report, until the dispatcher stores it; or NULL */
    size_t held;          /* by all stations */
    int admissions;       /* that have their room and have not stored their job yet */
    bool is_reloading, dispatcher_is_paused;

    struct timer watchdog;
    struct chore watchdog_reset;
    int64_t watchdog_ms;  /* steady clock: when it next looks; INT64_MAX while it is off */
    int64_t last_call_ms; /* steady clock: when one last began */

    bool rounds_are_frequent; /* the dispatcher will be back in a moment without being woken */
    int empty_waiters;
    uint64_t round;
    uint64_t last_idle_round;  /* it held no job, and the store had none to give */
    uint64_t last_empty_round; /* nor any that would come soon */
    uint64_t last_stuck_round; /* all that is left to do waits for a handler that stays down */
    int64_t retries_left;      /* as of the last empty round */
    int64_t store_next_ms;     /* wall clock: when the store expects to have more */

    struct alarm alarm; /* the dispatcher's */
    atomic_bool recall_wanted, interrupted;
    atomic_bool layout_is_changing; /* a reload is waiting, or has left a handler to finish */
};

/* Has the dispatcher make another round. Takes no lock. */
static inline void engine_wake(struct engine *engine) {
    alarm_ring(&engine->alarm);
}

/* While stopping, only a handler whose jobs a running one is waiting for starts any. */
static inline bool station_is_stopping(const struct station *station) {
    return station->engine->phase == PHASE_STOPPING && station->lent_slots == 0;
}

static inline bool station_is_isolated(const struct station *station) {
    return station->code->runner.is_isolated;
}
