/* One handler's copy of a job, from its claim to its verdict. */
#pragma once

#include "job/settings.h"

#include <errand/admin.h>

#include <stdatomic.h>

/* A hundred years, which keeps every sum of times far from overflow. */
#define DELAY_MAX_MS (INT64_C(36525) * 24 * 3600 * 1000)

/* Why a claimed job should not start or go on. The first reason given stays. */
enum stop_reason {
    STOP_NONE,
    STOP_TIMEOUT,
    STOP_CANCEL,
    STOP_RELEASE, /* shutdown, or the claim was lost */
};

enum verdict_kind {
    VERDICT_RELEASE, /* as if it had never been claimed */
    VERDICT_DONE,
    VERDICT_RETRY,
    VERDICT_DEAD,
    VERDICT_CANCELLED,
};

struct verdict {
    enum verdict_kind kind;
    int attempts;   /* spent so far, this run included if it counts */
    int64_t due_ms; /* of a retry */
};

/* What the submitter gave. It never changes. */
struct submitted {
    errand_id id;
    const char *payload; /* in a job, a NUL follows it */
    size_t size;
    const char *key, *traceparent, *tracestate; /* each may be NULL */
    int64_t backoff_max_ms; /* if not 0, no retry waits longer: a tick must not hold up the next */
};

/* One run of a job. It is all zero when the job is claimed, and the engine's until it is settled.
 */
struct attempt {
    /* Any thread may ask it to stop. */
    _Atomic(enum stop_reason) stop;
    atomic_bool withdrawn; /* do not start it, but let it finish if it has started */
    atomic_bool interrupt_is_locked;
    void (*interrupt)(void *context);
    void *interrupt_context;

    /* Where the engine has it. */
    struct station *station;
    struct lane *lane;
    int64_t claimed_ms;    /* steady clock */
    atomic_bool abandoned; /* its handler outlasted the shutdown and may still be using it */
    atomic_bool started;

    /* What the handler says. */
    atomic_bool handler_knows_of_stop;
    bool concluded; /* by one of the outcome calls */
    errand_outcome outcome;
    bool result_is_dropped; /* it is done, with a result that is too large to keep */
    bool postponed;         /* by errand_job_postpone() */
    int64_t postponed_ms;   /* the least wait before a retry, even one that spends an attempt */
    char *output;           /* the result or the error, followed by a NUL; or NULL */
    size_t output_size;

    /* What the engine makes of that. */
    bool ran;
    int64_t started_ms, finished_ms; /* wall clock */
    int64_t run_ns;
    struct verdict verdict;
};

/* A back end makes this the first member of a struct of its own, for what only it needs. */
struct errand_job {
    errand_job *next; /* in whichever job_list holds it */
    const struct handler_settings *handler;
    struct submitted submitted;

    /* What the store knows of its past. */
    int64_t due_ms; /* since when it could have run */
    int attempts_spent;
    int crashes;      /* of a worker that had this job on trial */
    bool fills_queue; /* memory mode: it counts against its executor's capacity */

    struct attempt attempt;
};

/* One allocation of `wrapper_size` bytes, zero but for what is given, and a copy of the strings. */
errand_job *job_create(size_t wrapper_size, const struct handler_settings *handler,
                       const struct submitted *submitted);
void job_destroy(errand_job *job);

/* Forgets the last run and takes over its verdict's attempts and due time, for a back end that
 * hands the same allocation out again. */
void job_rearm(errand_job *job);

/* Asks a claimed job to stop, or not to start. */
void job_stop(errand_job *job, enum stop_reason reason);

/* The outcome of a job that is done, with a result that is too large to keep. */
void job_drop_result(errand_job *job);

/* Whether its attempt left a result or an error for the store to record. */
static inline bool job_has_output(const errand_job *job) {
    return job->attempt.output_size > 0 || job->attempt.result_is_dropped;
}

/* Done, dead or cancelled: the next job of its key may start. */
bool verdict_is_final(const struct verdict *verdict);
errand_state verdict_state(const struct verdict *verdict);

/* The Unix time before which a request submitted now must not run; 0 if it may run at once. */
int64_t request_due_ms(const errand_request *request, int64_t now_ms);

/* First in, first out. All zero is empty. */
struct job_list {
    errand_job *first, *last;
    size_t count;
};

void job_list_push(struct job_list *list, errand_job *job);
void job_list_push_front(struct job_list *list, errand_job *job);
errand_job *job_list_pop(struct job_list *list); /* NULL if it is empty */
void job_list_append(struct job_list *list, struct job_list *emptied);
void job_list_destroy_jobs(struct job_list *list);
