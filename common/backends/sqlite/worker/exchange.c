/* One round with the engine: settle and claim in a single commit. */
#include "backends/sqlite/file/log.h"
#include "backends/sqlite/worker/held.h"
#include "job/clock.h"
#include "job/report.h"

/* The engine's thread also keeps the timeouts, so it does not wait long for the write lock. */
enum { EXCHANGE_WAIT_MS = 100 };

static void rejoin(struct worker *worker, struct change *change) {
    held_disown(worker);
    worker->id = worker_enlist(worker, change);
}

/* In an older copy of the file, its id may be another worker's. */
static void rejoin_if_given_up(struct worker *worker, struct change *change) {
    bool is_member =
        db_run(change->db, "SELECT ended IS NULL FROM errand_workers WHERE id = ? AND name = ?",
               number(worker->id), text(worker->name));
    if (!is_member && !change->db->status)
        rejoin(worker, change);
}

/* An older copy that is written over the file, as by the SQLite shell's .restore, may say that this
 * worker has jobs which it finished long ago. SQLite gives the file a new schema version then.
 * Returns that version. */
static int64_t rejoin_if_restored(struct worker *worker, struct change *change) {
    int64_t version = db_execute(change->db, "PRAGMA schema_version");
    if (version != worker->schema_version && !held_are_as_stored(worker) && !change->db->status) {
        worker_dismiss(change, worker->id, false);
        rejoin(worker, change);
    }
    return version;
}

/* This can take a while after an outage, so it holds no write lock. */
static void count_retries_left(struct worker *worker, struct exchange *exchange) {
    db_begin_read(&worker->db);
    exchange->retries_left = worker_count_retries(worker);
    exchange->empty = db_end(&worker->db) == ERRAND_OK;
}

static void take_back_claims(struct worker *worker, struct exchange *exchange) {
    for (size_t i = 0; i < worker->count; i++) {
        for (errand_job *job; (job = job_list_pop(&exchange->claims[i].jobs));) {
            held_remove(worker, job);
            job_destroy(job);
        }
    }
}

errand_status sqlite_exchange(struct backend *backend, struct exchange *exchange) {
    struct worker *worker = ((struct store *)backend)->worker;
    int64_t old_id = worker->id;
    struct change change;
    change_begin(&change, &worker->db, backend->settings->now_ms(),
                 clock_steady_ms() + EXCHANGE_WAIT_MS);
    change.now_ms = backend->settings->now_ms(); /* a shared rate must not see time go back */
    rejoin_if_given_up(worker, &change);

    for (errand_job *job = exchange->settled.first; job; job = job->next)
        held_remove(worker, job);
    settle(worker, &change, &exchange->settled);
    int64_t schema_version = rejoin_if_restored(worker, &change);
    uint32_t last_commit = log_last_commit(&worker->db);
    bool has_claimed = false;
    for (size_t i = 0; i < worker->count; i++) {
        subscription_store_health(worker, &worker->subscriptions[i], &exchange->claims[i].health);
        int64_t next_ms =
            claim_jobs(worker, &change, &worker->subscriptions[i], &exchange->claims[i]);
        exchange->next_ms = MIN(exchange->next_ms, next_ms);
        has_claimed |= exchange->claims[i].jobs.count > 0;
    }
    if (exchange->ask_if_empty) {
        change_flush(&change);
        exchange->empty = worker_is_idle(worker, change.now_ms);
    }

    errand_status status = change_commit(&change);
    if (status) {
        take_back_claims(worker, exchange);
        worker->id = old_id;
        exchange->empty = false;
        exchange->next_ms = INT64_MAX;
        return status;
    }
    worker->schema_version = schema_version;
    if (worker->id != old_id)
        report(backend->settings, ERRAND_LEVEL_WARNING, "worker",
               "this worker stopped answering and was given up, or the file was restored; "
               "the jobs that it held went back to their queues");
    job_list_destroy_jobs(&exchange->settled);
    for (size_t i = 0; i < worker->count; i++)
        worker->subscriptions[i].health_version = exchange->claims[i].health.version;
    if (exchange->empty)
        count_retries_left(worker, exchange);
    if (has_claimed)
        log_await_sync(&worker->db, last_commit);
    return ERRAND_OK;
}
