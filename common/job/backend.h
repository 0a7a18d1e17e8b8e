/* Where jobs are kept. A back end stores verdicts and decides nothing. Requests and filters reach
 * it checked against the limits and against its features. */
#pragma once

#include "job/group.h"
#include "job/job.h"
#include "job/tick.h"

#include <errand/backup.h>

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
    FEATURE_AWAIT = 1 << 9,
    FEATURE_BACKUP = 1 << 10,
    FEATURE_BACKLOG = 1 << 11, /* jobs outlive the process, and other workers may take them */
};

/* How a back end reaches the rest of the process. Any thread may call these, from open to close,
 * and may hold the back end's locks meanwhile. */
struct backend_host {
    /* There may be something to claim, withdrawn jobs to hand back, or nothing left to do. */
    void (*wake)(void *context);
    void *context;
};

struct submission {
    const errand_request *requests;
    size_t count;
    errand_id *ids; /* never NULL; empty on entry, and left so for a job that is not stored */
    bool ids_given; /* relayed from the outbox: the jobs keep the ids already in `ids` */
    struct sqlite3 *transaction; /* the application's connection, or NULL */

    /* Of a schedule's tick, in a back end without FEATURE_UNIQUE. */
    const char *const *skipped_handlers; /* have a tick waiting; ends with NULL, or is NULL */
    int64_t backoff_max_ms;              /* for struct submitted */

    /* Without FEATURE_BACKLOG, a put cannot fail. It makes a copy of its one job for each handler
     * in `handlers`, and hands them over in `copies`, as if they were claimed. */
    const struct handler_settings *const *handlers; /* ends with NULL */
    struct job_list *copies;
};

/* What is wrong with a handler in this worker. A store keeps it for `status` to show, for as long
 * as the worker lives. */
struct health {
    uint64_t version;   /* changes whenever the rest does; 0 while nothing has ever been wrong */
    const char *down;   /* why its code cannot be reached; or NULL */
    errand_id long_job; /* a job that has run unusually long; or empty */
    int64_t long_job_started_ms;
};

static inline void health_show(const struct health *health, errand_handler_info *info) {
    info->down = health->down;
    info->long_job = *health->long_job.text ? health->long_job.text : NULL;
    info->long_job_started_ms = health->long_job_started_ms;
}

/* What one handler has room for, and what it gets. */
struct claim {
    /* Asked. */
    size_t room;      /* jobs; may be 0 */
    size_t bytes;     /* stop after the job that takes the payloads to this size */
    size_t key_depth; /* jobs of one key that this worker may hold unsettled; at least 1 */
    struct rate rate;
    bool is_isolated; /* its code runs outside the worker, so none of its jobs is a suspect */
    bool is_trial;    /* hand over suspects, and nothing else */
    struct health health;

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
 * reported in `has_suspect`. A claim that `is_trial` gets it, once the store has recorded the
 * trial. Only a death during a trial adds to a job's `crashes`. A claim that `is_isolated` gets
 * such jobs as it does any others, with no `crashes`.
 *
 * Rates. A back end applies a claim's `rate` (job/rate.h), since it knows who shares it.
 */
struct exchange {
    struct job_list settled; /* jobs with verdicts; the back end takes them, unless it fails */
    struct claim *claims;    /* one for each subscribed handler, in that order */
    bool ask_if_empty;

    /* Answered. */
    int64_t next_ms; /* wall clock: come back by then even if not woken; INT64_MAX on entry */
    /* If asked: no worker has a job of these handlers that is ready, running, or to be retried
     * within RETRY_HORIZON_MS. Then `retries_left` counts the retries that are further away. */
    bool empty;
    int64_t retries_left;
};

enum { SUSPECT_AFTER_CRASHES = 2, RETRY_HORIZON_MS = 60000 };

struct backend;

struct backend_ops {
    /* The engine is gone and has settled what it could. Records that, and cancels all watchers. */
    void (*close)(struct backend *backend);

    /* Any thread. Concurrent calls share a sync or a produce request. */
    errand_status (*put)(struct backend *backend, const struct submission *submission);
    /* Takes a reference to each future and resolves it in time (job/outcomes.h). `handler` may be
     * NULL, for the one that errand_watch() describes. */
    errand_status (*watch)(struct backend *backend, const char *handler, const errand_id *ids,
                           size_t count, errand_future *const *futures);

    /* Makes this process a worker of `handlers`, which may be empty. From then on the back end also
     * recovers dead workers' jobs and prunes. A failure leaves everything as it was.
     *
     * It may be called again with another list, though never during an exchange. A handler that
     * stays keeps its address, and one that goes has had all its jobs settled. The settings outlive
     * the back end, but the array does not. Of each, only the name, queue, topic and start are for
     * it to read. */
    errand_status (*subscribe)(struct backend *backend,
                               const struct handler_settings *const *handlers, size_t count);

    /* The engine's thread only. It does not wait for jobs: the back end calls host->wake. On an
     * error nothing was settled or claimed, and the engine tries again. */
    errand_status (*exchange)(struct backend *backend, struct exchange *exchange);

    /* The schedule thread only; see job/tick.h. Both are NULL without FEATURE_BACKLOG. */
    errand_status (*tick)(struct backend *backend, struct tick *ticks, size_t count,
                          int64_t tick_ms);
    errand_status (*list_ticks)(struct backend *backend, tick_visitor *visit, void *context);

    /* Any thread; see errand/admin.h. `page` and `count` are zeroed and never NULL. */
    errand_status (*stats)(struct backend *backend, errand_handler_visitor visit, void *context);
    errand_status (*workers)(struct backend *backend, errand_worker_visitor visit, void *context);
    errand_status (*find)(struct backend *backend, const errand_filter *filter,
                          errand_job_visitor visit, void *context, errand_page *page);
    errand_status (*control)(struct backend *backend, errand_action action,
                             const errand_filter *filter, int64_t *count);
    errand_status (*ping)(struct backend *backend);

    /* Each is NULL without its feature. */
    errand_status (*backup)(struct backend *backend, const char *path, errand_backup_info *info);
    errand_status (*close_group)(struct backend *backend, errand_group *group, bool follow_up);
    errand_status (*progress)(struct backend *backend, const errand_job *job, int percent,
                              const char *note);
};

/* The first member of each back end's own struct. */
struct backend {
    const struct backend_ops *ops;
    const struct settings *settings;
    struct backend_host host;

    /* Set by backend_open(). The list is of all that this build has, and ends with NULL. */
    const struct backend_kind *kind, *const *all_kinds;
};

/* What a back end says of itself, before it is opened. */
struct backend_kind {
    enum mode mode;
    const char *name; /* for a message: "sqlite mode" */
    unsigned features;

    /* Fails for settings that `open` would refuse before it touched the store. May be NULL. */
    errand_status (*check)(const struct settings *settings);
    /* `settings` outlives what it opens. */
    errand_status (*open)(const struct settings *settings, struct backend_host host,
                          struct backend **out);
};
