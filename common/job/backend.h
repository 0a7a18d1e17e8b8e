/* Where jobs are kept. A back end stores verdicts and decides nothing. Requests and filters reach
 * it checked against the limits and against its features. */
#pragma once

#include "job/job.h"

/* What only some modes can do. */
enum feature {
    FEATURE_PRIORITY = 1 << 0,
    FEATURE_UNIQUE = 1 << 1,
    FEATURE_GROUP = 1 << 2,
    FEATURE_KEYED_DELAY = 1 << 3,
    FEATURE_TRANSACTION = 1 << 4,
    FEATURE_PROGRESS = 1 << 5,
    FEATURE_CANCEL = 1 << 6,
    FEATURE_PAUSE = 1 << 7,
    FEATURE_EDIT = 1 << 8, /* retry, delete, replay, forget */
};

/* How a back end reaches the rest of the process. Any thread may call these, from open to close,
 * and may hold the back end's locks for all but `admit`. */
struct backend_host {
    /* There may be something to claim, withdrawn jobs to hand back, or nothing left to do. */
    void (*wake)(void *context);

    /* Memory mode only, where the executors decide what is accepted: see engine/intake.h. */
    errand_status (*reserve)(void *context, const errand_request *request);
    bool (*admit)(void *context, errand_job *job);

    void *context;
};

struct submission {
    const errand_request *requests;
    size_t count;
    errand_id *ids; /* never NULL; empty on entry, and left so for a job that is not stored */
    bool ids_given; /* relayed from the outbox: the jobs keep the ids already in `ids` */
    struct sqlite3 *transaction; /* the application's connection, or NULL */
};

/* What one handler has room for, and what it gets. */
struct claim {
    /* Asked. */
    size_t room;      /* jobs; may be 0 */
    size_t bytes;     /* stop after the job that takes the payloads to this size */
    size_t key_depth; /* jobs of one key that this worker may hold unsettled; at least 1 */
    bool alone;       /* nothing else is running, so a suspect may be handed over */

    /* Answered; zero on entry. */
    struct job_list jobs;
    bool has_suspect;
};

/* One round between the engine and the store.
 *
 * Keys. A key's jobs are claimed in order, by one worker at a time. If one comes back with a
 * verdict that is not final, all later claimed jobs of its key come back with it, released. None of
 * them is claimed again before it is, which for a retry is at its due time.
 *
 * Suspects. A job that was claimed during SUSPECT_AFTER_CRASHES deaths of a worker is withheld and
 * reported in `has_suspect`. A claim that is `alone` gets suspects and nothing else, once the
 * store has recorded the trial. Only a death during a trial adds to a job's `crashes`.
 *
 * Rates. A back end applies handler->rate as it claims (job/rate.h), since it knows who shares it.
 */
struct exchange {
    struct job_list settled; /* jobs with verdicts; the back end takes them, unless it fails */
    struct claim *claims;    /* one for each subscribed handler, in that order */
    bool ask_if_empty;

    /* Answered. */
    int64_t next_ms; /* wall clock: come back by then even if not woken; INT64_MAX on entry */
    bool empty; /* if asked: no worker has a job of these handlers ready, running or to retry */
};

enum { SUSPECT_AFTER_CRASHES = 2 };

struct errand_group {
    int64_t id;
    char then_queue[ERRAND_NAME_MAX + 1];
};

/* A schedule that is due. */
struct tick {
    const char *schedule;
    const errand_request *request; /* NULL if only the time is to be stored */
    int64_t last_ms;               /* 0 if it has no stored tick */

    /* Answered. Neither is set after a failure, or while another worker is making this tick. */
    bool is_settled;
    int64_t stored_ms;
};

static inline void tick_settle(struct tick *tick, int64_t stored_ms) {
    tick->is_settled = true;
    tick->stored_ms = stored_ms;
}

struct backend_ops {
    /* The engine is gone and has settled what it could. Records that, and cancels all watchers. */
    void (*close)(struct backend *backend);

    /* Any thread. Concurrent calls share a sync or a produce request. */
    errand_status (*put)(struct backend *backend, const struct submission *submission);
    /* Takes a reference to each future and resolves it in time (job/outcomes.h). `handler` may be
     * NULL, for the one that errand_watch() describes. */
    errand_status (*watch)(struct backend *backend, const char *handler, const errand_id *ids,
                           size_t count, errand_future *const *futures);

    /* Makes this process a worker. Called once; `handlers` outlives the back end and may be empty.
     * From then on the back end also recovers dead workers' jobs and prunes. */
    errand_status (*subscribe)(struct backend *backend,
                               const struct handler_settings *const *handlers, size_t count);

    /* The engine's thread only. It does not wait for jobs: the back end calls host->wake. On an
     * error nothing was settled or claimed, and the engine tries again. */
    errand_status (*exchange)(struct backend *backend, struct exchange *exchange);

    /* The schedule thread only. For each schedule whose stored tick is its `last_ms`, stores
     * `tick_ms` and puts its request. One that is refused does not hold back the rest. */
    errand_status (*tick)(struct backend *backend, struct tick *ticks, size_t count,
                          int64_t tick_ms);

    /* Any thread; see errand/admin.h. `page` and `count` are zeroed and never NULL. */
    errand_status (*stats)(struct backend *backend, errand_handler_visitor visit, void *context);
    errand_status (*workers)(struct backend *backend, errand_worker_visitor visit, void *context);
    errand_status (*find)(struct backend *backend, const errand_filter *filter,
                          errand_job_visitor visit, void *context, errand_page *page);
    errand_status (*control)(struct backend *backend, errand_action action,
                             const errand_filter *filter, int64_t *count);
    errand_status (*ping)(struct backend *backend);

    /* NULL without FEATURE_GROUP and FEATURE_PROGRESS. */
    errand_status (*close_group)(struct backend *backend, const errand_group *group,
                                 bool follow_up);
    errand_status (*progress)(struct backend *backend, const errand_job *job, int percent,
                              const char *note);
};

/* The first member of each back end's own struct. */
struct backend {
    const struct backend_ops *ops;
    const struct settings *settings;
    struct backend_host host;
};

/* Each back end has one function of this type. `settings` outlives what it opens. */
typedef errand_status backend_opener(const struct settings *settings, struct backend_host host,
                                     struct backend **out);
