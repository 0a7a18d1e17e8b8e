/* What a handler sees of a job, and how it says what happened. A plugin needs only this header. */
#ifndef ERRAND_JOB_H
#define ERRAND_JOB_H

#include <errand/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Limits in bytes, the same in every mode. */
enum {
    ERRAND_PAYLOAD_MAX = 1000000,
    ERRAND_RESULT_MAX = 1000000, /* a longer result is not kept, though its job is done */
    ERRAND_ERROR_MAX = 2000,     /* a longer error loses its middle */
    ERRAND_KEY_MAX = 1024,       /* keys and unique keys */
    ERRAND_NAME_MAX = 100,       /* queues, handlers, executors, resources and schedules */
    ERRAND_TRACESTATE_MAX = 512,
};

/* Valid until the handler returns. */
typedef struct errand_job errand_job;

/* A handler that returns a failed errand_status instead is retried, with errand_last_error(). */
typedef enum errand_outcome {
    ERRAND_DONE,
    ERRAND_RETRY = 100, /* try again after the back-off; dead once `max-attempts` are spent */
    ERRAND_GIVE_UP,     /* dead at once */
} errand_outcome;

typedef errand_outcome (*errand_handler)(errand_job *job, void *context);

/* Gets up to `batch` jobs, no two with the same key. Each is done unless the handler calls one of
 * the outcome functions below on it. Once the handler has learnt that any of them should stop, it
 * may return early: each job without such a call then runs again. */
typedef void (*errand_batch_handler)(errand_job *const *jobs, size_t count, void *context);

/* The bytes as submitted, followed by a NUL that errand_job_size() does not count. */
ERRAND_API const char *errand_job_payload(const errand_job *job);
ERRAND_API size_t errand_job_size(const errand_job *job);
ERRAND_API const char *errand_job_id(const errand_job *job);
ERRAND_API const char *errand_job_queue(const errand_job *job);
ERRAND_API const char *errand_job_handler(const errand_job *job);
ERRAND_API const char *errand_job_key(const errand_job *job);         /* or NULL */
ERRAND_API const char *errand_job_traceparent(const errand_job *job); /* or NULL */
ERRAND_API const char *errand_job_tracestate(const errand_job *job);  /* or NULL */
ERRAND_API int errand_job_attempt(const errand_job *job);             /* the first is 1 */

/* Outcomes. Each copies its arguments and returns what the handler should return. */
ERRAND_API errand_outcome errand_job_done(errand_job *job, const void *result, size_t size);
ERRAND_API errand_outcome errand_job_retry(errand_job *job, const char *format, ...)
    ERRAND_PRINTF(2, 3);
ERRAND_API errand_outcome errand_job_give_up(errand_job *job, const char *format, ...)
    ERRAND_PRINTF(2, 3);
/* "Not now": runs the job again after `delay_ms`, and spends no attempt. */
ERRAND_API errand_outcome errand_job_postpone(errand_job *job, int64_t delay_ms);

/* True once the job has timed out, is cancelled or has outlasted a shutdown. The handler should
 * then return ERRAND_RETRY soon. If it returns ERRAND_DONE, the job is done. */
ERRAND_API bool errand_job_should_stop(const errand_job *job);

/* Calls `interrupt` once when the job should stop: on another thread, or now if it already should.
 * It must not block or call errand. Passing NULL removes it, after any call under way has ended;
 * do that before `context` goes out of scope. */
ERRAND_API void errand_job_on_stop(errand_job *job, void (*interrupt)(void *context),
                                   void *context);

/* Shows `percent` (0 to 100) and `note` (may be NULL) to operators, in a moment. It does not wait
 * for the store. SQLite mode only. */
ERRAND_API errand_status errand_job_progress(errand_job *job, int percent, const char *note);

/* A plugin defines errand_plugin_handle or errand_plugin_handle_batch, and may define the other
 * two, which run once for each handler that names the plugin. */
ERRAND_API errand_status errand_plugin_open(const char *handler, void **context);
ERRAND_API errand_outcome errand_plugin_handle(errand_job *job, void *context);
ERRAND_API void errand_plugin_handle_batch(errand_job *const *jobs, size_t count, void *context);
ERRAND_API void errand_plugin_close(void *context);

#ifdef __cplusplus
}
#endif

#endif
