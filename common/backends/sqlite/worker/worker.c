/* Joining and leaving the workers of a database. */
#include "backends/sqlite/worker/worker.h"

#include "job/clock.h"
#include "job/names.h"

enum { LEAVE_WAIT_MS = 1000, PROGRESS_WAIT_MS = 1000 };

int64_t worker_enlist(struct worker *worker, struct change *change) {
    g_autoptr(GString) handlers = g_string_new(",");
    for (size_t i = 0; i < worker->count; i++) {
        struct subscription *subscription = &worker->subscriptions[i];
        subscription->handler = handler_register(change, subscription->settings);
        db_run(change->db, "UPDATE errand_handlers SET keep = ? WHERE id = ?",
               number(worker->store->base.settings->keep_ms), number(subscription->handler));
        g_string_append_printf(handlers, "%s,", subscription->settings->name);
    }
    int64_t id = db_run(change->db,
                        "INSERT INTO errand_workers (name, handlers, seat, started, format)"
                        " VALUES (?, ?, ?, ?, ?) RETURNING id",
                        text(worker->name), text(handlers->str), number(worker->seat),
                        number(change->now_ms), number(FORMAT_VERSION));
    struct seat *seat = &worker->store->file.board.shared->seats[worker->seat];
    seat->silent_rounds = 0;
    seat->worker = id;
    return id;
}

static struct span recovered(struct span span, bool died, int64_t now_ms) {
    if (span.state == SPAN_CANCELLING)
        return span_as(span, SPAN_CANCELLED, now_ms);
    span.crashes += died && span.state == SPAN_TRIAL;
    span.suspicions += died;
    return span_as_ready(span);
}

void worker_dismiss(struct change *change, int64_t worker, bool died) {
    struct db *db = change->db;
    db_run(db, "UPDATE errand_workers SET ended = ? WHERE id = ? AND ended IS NULL",
           number(change->now_ms), number(worker));
    sqlite3_stmt *handlers = db_prepare(db, "SELECT id FROM errand_handlers", NULL);
    while (db_step(db, handlers)) {
        int64_t handler = sqlite3_column_int64(handlers, 0);
        for (enum span_state state = SPAN_RUNNING; state_is_claimed(state); state++)
            for (struct span span; span_first(db, handler, state, worker, worker, &span);)
                span_set(change, &span, recovered(span, died, change->now_ms));
    }
}

static struct worker *worker_create(struct store *store,
                                    const struct handler_settings *const *handlers, size_t count) {
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){.store = store,
                              .name = worker_name_create(),
                              .subscriptions = g_new0(struct subscription, count),
                              .count = count,
                              .held = g_ptr_array_new()};
    for (size_t i = 0; i < count; i++) {
        worker->subscriptions[i].settings = handlers[i];
        worker->subscriptions[i].holdings =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    }
    return worker;
}

errand_status sqlite_subscribe(struct backend *backend,
                               const struct handler_settings *const *handlers, size_t count) {
    struct store *store = (struct store *)backend;
    struct worker *worker = store->worker = worker_create(store, handlers, count);
    /* Its own commits need no sync: losing one only repeats a job. */
    errand_status status = db_open(&worker->db, store->file.path, store->file.board.shared, false);
    worker->db.checkpoint_pages =
        OVERGROWN_PAGES; /* a claim does not wait for the keeper's chore */
    if (!status)
        status = board_take_seat(&store->file.board, &worker->seat);
    /* This one is synced, or power loss could make a `start: now` handler skip jobs. */
    struct change change;
    if (!status)
        status = store_begin_write(store, &store->durable, clock_steady_ms() + 3 * LOCK_WAIT_MS,
                                   &change);
    if (status)
        return status;
    int64_t id = worker_enlist(worker, &change);
    if ((status = store_commit(&store->durable, &change)))
        return status;
    worker->id = id;
    return keeper_start(worker, &worker->keeper);
}

struct subscription *subscription_of(const struct worker *worker, const errand_job *job) {
    struct subscription *subscription = worker->subscriptions;
    while (subscription->settings != job->handler)
        subscription++;
    return subscription;
}

errand_status sqlite_progress(struct backend *backend, const errand_job *job, int percent,
                              const char *note) {
    struct store *store = (struct store *)backend;
    struct change change;
    errand_status status =
        store_begin_write(store, &store->casual, clock_steady_ms() + PROGRESS_WAIT_MS, &change);
    if (status)
        return status;
    db_run(change.db,
           "INSERT OR REPLACE INTO errand_progress SELECT id, ?, ?, ? FROM errand_handlers"
           " WHERE name = ? AND (SELECT ended IS NULL FROM errand_workers WHERE id = ?)",
           number(sqlite_job(job)->number), number(percent), text(note), text(job->handler->name),
           number(sqlite_job(job)->worker));
    return store_commit(&store->casual, &change);
}

void worker_destroy(struct worker *worker) {
    if (!worker)
        return;
    keeper_stop(worker->keeper);
    if (worker->id) {
        /* If this fails, another worker finds the seat empty and does the same. */
        struct change change;
        change_begin(&change, &worker->db, worker->store->base.settings->now_ms(),
                     clock_steady_ms() + LEAVE_WAIT_MS);
        worker_dismiss(&change, worker->id, false);
        change_commit(&change);
    }
    db_close(&worker->db);
    for (size_t i = 0; i < worker->count; i++)
        g_hash_table_unref(worker->subscriptions[i].holdings);
    g_free(worker->subscriptions);
    g_ptr_array_unref(worker->held);
    g_free(worker->name);
    g_free(worker);
}
