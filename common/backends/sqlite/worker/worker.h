/* This process as one of the database's workers. */
#pragma once

#include "backends/sqlite/jobs/chains.h"
#include "backends/sqlite/store.h"

/* A job that this worker has claimed. */
struct sqlite_job {
    errand_job job;
    int64_t number;   /* its row in errand_jobs */
    int64_t worker;   /* the id under which it was claimed, so that a late outcome can be refused */
    guint held_place; /* in worker->held, from 1; or 0 */
};

static inline struct sqlite_job *sqlite_job(const errand_job *job) {
    return (struct sqlite_job *)job;
}

/* Every job in a chain from `from` back to `to`, but for that last, was found to be finished. */
struct shortcut {
    int64_t from, to;
};

struct subscription {
    const struct handler_settings *settings;
    int64_t handler;
    GHashTable *holdings;    /* by key; see held.h */
    uint64_t health_version; /* of what errand_health holds */
    struct shortcut shortcuts[LINKS];
};

struct worker {
    struct store *store;
    char *name;
    struct subscription *subscriptions;
    size_t count;
    struct keeper *keeper;

    /* Its row in errand_workers, and the token of its claims. It gets a new one if it was given up.
     */
    _Atomic int64_t id;

    /* The engine's thread only. */
    struct db db;
    GPtrArray *held;        /* claimed jobs */
    int64_t schema_version; /* SQLite's, at the last exchange */
};

errand_status sqlite_subscribe(struct backend *backend,
                               const struct handler_settings *const *handlers, size_t count);
errand_status sqlite_exchange(struct backend *backend, struct exchange *exchange);
errand_status sqlite_progress(struct backend *backend, const errand_job *job, int percent,
                              const char *note);
void worker_destroy(struct worker *worker);

/* Adds the worker's row, and returns its id. */
int64_t worker_enlist(struct worker *worker, struct change *change);

/* Ends a worker and makes its jobs ready. If it `died`, they come under suspicion. */
void worker_dismiss(struct change *change, int64_t worker, bool died);

/* subscriptions.c. A new list shares the held jobs of those handlers that the worker already has.
 */
struct subscription *subscriptions_create(const struct worker *worker,
                                          const struct handler_settings *const *handlers,
                                          size_t count);
void subscriptions_destroy(struct subscription *subscriptions, size_t count);
struct subscription *subscription_of(const struct worker *worker, const errand_job *job);
/* Registers the worker's handlers, and names them in its row, which is `id`. */
void subscriptions_store(struct worker *worker, struct change *change, int64_t id);
/* The caller updates `health_version` once this is committed. */
void subscription_store_health(struct worker *worker, const struct subscription *subscription,
                               const struct health *health);

/* empty.c: see `empty` and `retries_left` in struct exchange. Each is for an open transaction. */
bool worker_is_idle(struct worker *worker, int64_t now_ms);
int64_t worker_count_retries(struct worker *worker);

/* handlers.c: the handler's id. A new one gets the queue's kept jobs, if it starts at the oldest.
 */
int64_t handler_register(struct change *change, const struct handler_settings *settings);

/* settle.c: stores the verdicts of the jobs whose claims still stand. */
void settle(struct worker *worker, struct change *change, const struct job_list *jobs);

/* failures.c: `span` is the one under which the job was claimed. */
void failure_store(struct worker *worker, const struct span *span, const errand_job *job);

/* promote.c: for delayed or retrying jobs. Returns when the next one falls due. */
int64_t promote_due(struct change *change, int64_t handler, enum span_state state);
/* For suspects from when the handler's code ran inside a worker. False if some are left. */
bool promote_suspects(struct change *change, int64_t handler);

/* claim.c: returns when there will be more to claim, or INT64_MAX. */
int64_t claim_jobs(struct worker *worker, struct change *change, struct subscription *subscription,
                   struct claim *claim);

/* keeper.c: the threads that listen, show signs of life, recover, prune and checkpoint. */
errand_status keeper_start(struct worker *worker, struct keeper **out);
void keeper_stop(struct keeper *keeper);

/* prune.c: one small step; true if there is more to do. Each handler goes by the `keep` of the last
 * worker to start it, so `keep_ms` is only for jobs that nobody handles. */
bool prune(struct change *change, int64_t keep_ms);
bool prune_is_due(struct db *db, int64_t now_ms, int64_t keep_ms);
