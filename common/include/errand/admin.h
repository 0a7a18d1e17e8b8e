/* What an operator sees and does. Each listing calls a visitor with structs that are valid during
 * that call; a visitor must not call errand. Times are Unix milliseconds, 0 for none. */
#ifndef ERRAND_ADMIN_H
#define ERRAND_ADMIN_H

#include <errand/errand.h>
#include <errand/executor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A count that this mode cannot know. */
#define ERRAND_COUNT_UNKNOWN (-1)

typedef enum errand_state {
    ERRAND_STATE_ANY,
    ERRAND_STATE_READY,   /* due, even if it waits for a worker, its key or a limit */
    ERRAND_STATE_DELAYED, /* until its time, or its next attempt */
    ERRAND_STATE_RUNNING,
    ERRAND_STATE_DONE,
    ERRAND_STATE_DEAD,
    ERRAND_STATE_CANCELLED,
} errand_state;

/* "ready", "delayed", ...; NULL for ERRAND_STATE_ANY or a value past the last. */
ERRAND_API const char *errand_state_name(errand_state state);

typedef struct errand_handler_info {
    const char *name; /* NULL for the jobs of a queue that nobody handles */
    const char *queue;
    int64_t ready, delayed, running, done, dead, cancelled;
    int64_t lag;           /* Kafka records from the first unfinished one to the end */
    int64_t oldest_age_ms; /* how long the next ready job has waited; 0 if there is none */
    int64_t workers;
    bool paused;
    const char *down;     /* why a worker cannot reach its code; or NULL */
    const char *long_job; /* the id of a job that has run unusually long; or NULL */
    int64_t long_job_started_ms;
} errand_handler_info;

typedef void (*errand_handler_visitor)(const errand_handler_info *handler, void *context);
ERRAND_API errand_status errand_list_handlers(errand *e, errand_handler_visitor visit,
                                              void *context);

/* Selects jobs. Leave what does not matter zero. */
typedef struct errand_filter {
    const char *handler;
    const char *queue;
    errand_state state;
    const errand_id *ids; /* an empty list that is not NULL selects no job */
    size_t id_count;
    int64_t since_ms;     /* submitted then or later */
    const char *error;    /* the last error is exactly this */
    const char *contains; /* text in the payload; a listing then stops at a time limit */
    const char *after;    /* listings: the `next` of the page before */
    size_t limit;         /* listings: 0 for all; a page may be short, so go by its `next` */
    bool details;         /* listings: fill in `history` and `waiting_for` */
    bool dry_run;         /* actions: count, and change nothing */
    void *reserved[4];
} errand_filter;

typedef struct errand_attempt {
    int number;
    int64_t started_ms, finished_ms;
    const char *worker; /* host:pid */
    const char *error;  /* NULL if it succeeded */
} errand_attempt;

typedef struct errand_job_info {
    const char *id;
    const char *handler; /* NULL while nobody handles the queue */
    const char *queue;
    errand_state state;
    int attempts;
    int priority;
    int progress; /* percent, or ERRAND_COUNT_UNKNOWN */
    const char *progress_note;
    const char *key, *traceparent, *error; /* each may be NULL */
    const char *payload;                   /* no NUL follows this or the result */
    size_t size;
    const char *result;
    size_t result_size;
    int64_t created_ms, due_ms, finished_ms;
    const char *waiting_for; /* why an unfinished job is not running, in words; or NULL */
    const errand_attempt *history;
    size_t history_count;
    const char *tracestate; /* or NULL */
    bool result_is_dropped; /* it is done, but its result was over ERRAND_RESULT_MAX */
} errand_job_info;

typedef struct errand_page {
    int64_t examined; /* jobs looked at */
    char next[256];   /* where to go on from; empty at the end */
} errand_page;

/* Visits each handler's copy of each matching job. `page` may be NULL. */
typedef void (*errand_job_visitor)(const errand_job_info *job, void *context);
ERRAND_API errand_status errand_list_jobs(errand *e, const errand_filter *filter,
                                          errand_job_visitor visit, void *context,
                                          errand_page *page);

typedef enum errand_action {
    ERRAND_ACTION_RETRY,  /* dead and cancelled jobs start afresh; delayed ones are due now */
    ERRAND_ACTION_CANCEL, /* unfinished jobs; a running one is asked to stop */
    ERRAND_ACTION_DELETE, /* any job that is not running */
    ERRAND_ACTION_REPLAY, /* the handler's kept jobs since `since_ms` run again */
    ERRAND_ACTION_PAUSE,  /* these three count handlers, chosen by `handler` or `queue` */
    ERRAND_ACTION_RESUME,
    ERRAND_ACTION_FORGET, /* drops a retired handler with its jobs; refused while it has a worker */
} errand_action;

/* "retry", "cancel", ...; NULL for a value past the last. */
ERRAND_API const char *errand_action_name(errand_action action);

/* `count` may be NULL. ERRAND_NOT_FOUND if the filter names a handler that the store never saw. */
ERRAND_API errand_status errand_control(errand *e, errand_action action,
                                        const errand_filter *filter, int64_t *count);

typedef struct errand_worker_info {
    const char *name;     /* host:pid */
    const char *handlers; /* separated by commas */
    int64_t started_ms;
    int64_t running;
} errand_worker_info;

typedef void (*errand_worker_visitor)(const errand_worker_info *worker, void *context);
ERRAND_API errand_status errand_list_workers(errand *e, errand_worker_visitor visit, void *context);

/* The remaining listings describe this process alone. */

typedef struct errand_executor_info {
    const char *name;
    const errand_executor_options *options;
    const errand_executor_stats *stats; /* counted in jobs */
} errand_executor_info;

typedef void (*errand_executor_visitor)(const errand_executor_info *executor, void *context);
ERRAND_API errand_status errand_list_executors(errand *e, errand_executor_visitor visit,
                                               void *context);

enum { ERRAND_HISTOGRAM_BUCKETS = 16 };

/* counts[i] is the number of values above bounds_us[i - 1] and up to bounds_us[i]. The last bound
 * is INT64_MAX. */
typedef struct errand_histogram {
    const int64_t *bounds_us;
    uint64_t counts[ERRAND_HISTOGRAM_BUCKETS];
    uint64_t sum_us;
} errand_histogram;

typedef struct errand_metrics {
    const char *handler;
    uint64_t done, retried, dead, cancelled;
    errand_histogram wait, run;
    bool is_down, has_long_job; /* now; errand_handler_info says more */
} errand_metrics;

typedef void (*errand_metrics_visitor)(const errand_metrics *metrics, void *context);
ERRAND_API errand_status errand_list_metrics(errand *e, errand_metrics_visitor visit,
                                             void *context);

/* ERRAND_OK if the store or broker can be reached now. Answers within about two seconds. */
ERRAND_API errand_status errand_ping(errand *e);

#ifdef __cplusplus
}
#endif

#endif
