/* One handler's copy of a job, from its claim to its verdict. */
#pragma once

#include "job/settings.h"

#include <errand/admin.h>

#include <stdatomic.h>

struct backend;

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

struct errand_job {
    errand_job *next; /* in whichever job_list holds it */

    /* Set by the back end. */
    struct backend *backend;
    const struct handler_settings *handler;
    errand_id id;
    const char *payload, *key, *traceparent; /* in this allocation; the last two may be NULL */
    size_t size;
    int64_t due_ms; /* since when it could have run */
    int attempts;   /* spent before this run */
    int crashes;    /* of a worker that was running this job alone */

    /* For the back end's own use. */
    uint64_t token; /* names the claim, so that a late outcome can be refused */
    int64_t position;
    void *origin;

    /* Set from any thread while the job is claimed. */
    _Atomic(enum stop_reason) stop;
    atomic_bool withdrawn; /* do not start it, but let it finish if it has started */
    atomic_bool interrupt_is_locked;
    void (*interrupt)(void *context);
    void *interrupt_context;

    /* Set by the engine and the handler. */
    struct station *station;
    struct lane *lane;
    int64_t claimed_ms;    /* steady clock */
    bool fills_queue;      /* memory mode: it counts against its executor's capacity */
    atomic_bool abandoned; /* its handler outlasted the shutdown and may still be using it */
    atomic_bool started;
    atomic_bool handler_knows_of_stop;
    bool ran;
    bool concluded; /* by one of the outcome calls */
    errand_outcome outcome;
    bool postponed;       /* by errand_job_postpone() */
    int64_t postponed_ms; /* the least wait before a retry, even one that spends an attempt */
    char *output;         /* the result or the error, followed by a NUL; or NULL */
    size_t output_size;
    int64_t started_ms, finished_ms; /* wall clock */
    int64_t run_ns;
    struct verdict verdict;
};

/* Copies the three strings. All other fields but `backend` and `handler` start as zero. */
errand_job *job_create(struct backend *backend, const struct handler_settings *handler,
                       const void *payload, size_t size, const char *key, const char *traceparent);
void job_destroy(errand_job *job);

/* Forgets the last run and takes over its verdict's attempts and due time, for a back end that
 * hands the same allocation out again. */
void job_rearm(errand_job *job);

/* Asks a claimed job to stop, or not to start. */
void job_stop(errand_job *job, enum stop_reason reason);

/* Waits for the calls into the store that handlers began before their jobs were abandoned. */
void job_await_store_calls(void);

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
errand_job *job_list_pop(struct job_list *list); /* NULL if it is empty */
void job_list_append(struct job_list *list, struct job_list *emptied);
void job_list_destroy_jobs(struct job_list *list);
