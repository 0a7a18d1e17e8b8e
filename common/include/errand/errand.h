/* Submit jobs and run them, in any mode. Every call is thread-safe, except that handlers are
 * registered before errand_start(), and errand_close() comes last. */
#ifndef ERRAND_H
#define ERRAND_H

#include <errand/config.h>
#include <errand/future.h>
#include <errand/job.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sqlite3;
typedef struct errand errand;

typedef struct errand_id {
    char text[48];
} errand_id;

/* Jobs that share one follow-up; see errand_group_open(). */
typedef struct errand_group errand_group;

/* A job to submit. Leave what you do not need zero. Everything is copied. */
typedef struct errand_request {
    const char *queue;
    const void *payload;
    size_t size;
    const char *key;         /* jobs that share it run one at a time, in order */
    int64_t delay_ms;        /* not before this long from now, */
    int64_t at_ms;           /* or not before this Unix time */
    const char *unique;      /* a job with it that is not running absorbs this one */
    const char *traceparent; /* W3C trace context, handed to the handler */
    errand_group *group;
    int priority;           /* higher runs first */
    bool awaited;           /* errand_watch() will follow, so the outcome must be kept for it */
    bool wait_for_room;     /* memory mode: if no `rejection` is set, wait rather than be refused */
    const char *tracestate; /* goes with `traceparent` */
    bool *absorbed;         /* if not NULL, set to whether a unique twin took its place */
    void *reserved[2];
} errand_request;

/* The value of a job's future. */
typedef struct errand_result {
    const char *data; /* followed by a NUL */
    size_t size;
} errand_result;

ERRAND_API const char *errand_version(void);

/* NULL means the defaults: SQLite, in ./errand.db. The config may be destroyed afterwards. */
ERRAND_API errand_status errand_open(const errand_config *config, errand **out);

/* Gives running jobs `await-termination` to finish and hands the rest back; memory mode spends that
 * time on queued jobs too, and cancels what is left. ERRAND_TIMED_OUT if any job was cut short. */
ERRAND_API errand_status errand_close(errand *e);

/* Returns once the job is as safe as the mode can make it. `id` may be NULL. */
ERRAND_API errand_status errand_submit(errand *e, const errand_request *request, errand_id *id);

/* One bad request refuses them all. SQLite then stores all or none of up to 50,000 jobs with 32 MB
 * of payloads. A larger batch, or any in the other modes, can fail part of the way, and leave an
 * empty id for each job that was not acknowledged. `ids` may be NULL. */
ERRAND_API errand_status errand_submit_many(errand *e, const errand_request *requests, size_t count,
                                            errand_id *ids);

/* Submits as part of the transaction open on `db`, the caller's own connection to errand's file. */
ERRAND_API errand_status errand_submit_in_transaction(errand *e, struct sqlite3 *db,
                                                      const errand_request *requests, size_t count,
                                                      errand_id *ids);

/* Says whether errand_submit() would accept the request's names, sizes and options. */
ERRAND_API errand_status errand_validate_request(errand *e, const errand_request *request);

/* A future for each job's outcome at `handler`: an errand_result, ERRAND_FAILED with the error of a
 * dead job, ERRAND_TOO_LARGE for a job that is done but whose result was not kept,
 * ERRAND_CANCELLED, ERRAND_NOT_FOUND, or ERRAND_CLOSED if errand is closed first. NULL stands for
 * the handler named like the job's queue, or else the first that was started on it. Cancelling a
 * future does not cancel its job. Its callbacks run on a thread of errand's that other jobs need,
 * so they must not block. */
ERRAND_API errand_status errand_watch(errand *e, const char *handler, const errand_id *ids,
                                      size_t count, errand_future **futures);

/* Submits a job and watches it. */
ERRAND_API errand_status errand_call(errand *e, const errand_request *request,
                                     errand_future **future);

/* Once the group is closed and all its jobs have finished, `then_queue` gets one job with the
 * payload {"done": N, "dead": N, "cancelled": N}.
 *
 * A close that succeeds frees the group. After one that fails, errand goes on trying until
 * errand_close(), which frees the group; until then it may be closed again, or abandoned. A close
 * during the transaction in which this thread last submitted to the group is part of it. */
ERRAND_API errand_status errand_group_open(errand *e, const char *then_queue, errand_group **out);
ERRAND_API errand_status errand_group_close(errand *e, errand_group *group);
/* Frees the group. Its jobs still run, and no follow-up does. */
ERRAND_API void errand_group_abandon(errand *e, errand_group *group);

/* Registers a handler with the settings under `handlers.<name>`, if there are any. */
ERRAND_API errand_status errand_register(errand *e, const char *name, errand_handler handler,
                                         void *context);
ERRAND_API errand_status errand_register_batch(errand *e, const char *name,
                                               errand_batch_handler handler, void *context);

/* Registers a plugin, command, process or url handler from the config; NULL means all of them. */
ERRAND_API errand_status errand_register_configured(errand *e, const char *name);

/* Starts the handlers and the schedules on background threads. */
ERRAND_API errand_status errand_start(errand *e);

/* Both start if need be, then block until errand_stop(). The second also returns once no job of the
 * registered handlers is ready, running or to be retried within a minute (or, in memory mode,
 * delayed). */
ERRAND_API errand_status errand_run(errand *e);
ERRAND_API errand_status errand_run_until_empty(errand *e);

/* Makes those two return, now and whenever they are called again. Safe in a signal handler. */
ERRAND_API void errand_stop(errand *e);

#ifdef __cplusplus
}
#endif

#endif
