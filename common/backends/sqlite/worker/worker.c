/* Joining and leaving the workers of a database. */
#include "backends/sqlite/worker/worker.h"

#include "job/clock.h"
#include "job/names.h"

enum { LEAVE_WAIT_MS = 1000, PROGRESS_WAIT_MS = 1000 };

int64_t worker_enlist(struct worker *worker, struct change *change) {
    /* Its new id is above its last, even if an older copy of the file has been put back. */
    int64_t last_id =
        db_execute(change->db, "SELECT seq FROM sqlite_sequence WHERE name = 'errand_workers'");
    int64_t id = MAX(last_id, worker->id) + 1;
    struct board *board = &worker->store->file.board;
    int own_seat = board->own_seat;
    db_run(change->db,
           "INSERT INTO errand_workers (id, name, handlers, seat, started, format)"
           " VALUES (?, ?, ',', ?, ?, ?)",
           number(id), text(worker->name), number(own_seat), number(change->now_ms),
           number(FORMAT_VERSION));
    subscriptions_store(worker, change, id);
    struct seat *seat = &board->shared->seats[own_seat];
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
    db_run(db, "DELETE FROM errand_health WHERE worker = ?", number(worker));
    sqlite3_stmt *handlers = db_prepare(db, "SELECT id FROM errand_handlers", NULL);
    while (db_step(db, handlers)) {
        int64_t handler = sqlite3_column_int64(handlers, 0);
        for (enum span_state state = SPAN_RUNNING; state_is_claimed(state); state++)
            for (struct span span; span_first(db, handler, state, worker, worker, &span);)
                span_set(change, &span, recovered(span, died, change->now_ms));
    }
}

/* Whatever is in `*out` afterwards is to be destroyed. */
static errand_status worker_create(struct store *store, struct worker **out) {
    struct worker *worker = *out = g_new(struct worker, 1);
    *worker = (struct worker){.store = store,
                              .name = worker_name_create(),

                              .held = g_ptr_array_new()};
    /* Its own commits need no sync: losing one only repeats a job. */
    errand_status status = file_connect(&store->file, &worker->db);
    /* A claim does not wait for a checkpoint, which is the keeper's chore. */
    worker->db.checkpoint_pages = OVERGROWN_PAGES;
    if (!status && store->file.board.own_seat < 0) /* a start that failed may have left one */
        status = board_take_seat(&store->file.board, &(int){0});
    return status ? status : keeper_start(worker, &worker->keeper);
}

/* This commit is synced, or power loss could make a `start: now` handler skip jobs. */
static errand_status announce(struct worker *worker) {
    struct store *store = worker->store;
    struct change change;
    errand_status status =
        store_begin_write(store, &store->durable, clock_steady_ms() + 3 * LOCK_WAIT_MS, &change);
    if (status)
        return status;
    int64_t id = worker->id;
    if (id)
        subscriptions_store(worker, &change, id);
    else
        id = worker_enlist(worker, &change);
    if (!(status = store_commit(&store->durable, &change)))
        worker->id = id;
    return status;
}

static errand_status resubscribe(struct worker *worker,
                                 const struct handler_settings *const *handlers, size_t count) {
    struct subscription *old = worker->subscriptions;
    size_t old_count = worker->count;
    worker->subscriptions = subscriptions_create(worker, handlers, count);
    worker->count = count;
    errand_status status = announce(worker);
    if (!status) {
        subscriptions_destroy(old, old_count);
        return ERRAND_OK;
    }
    subscriptions_destroy(worker->subscriptions, worker->count);
    worker->subscriptions = old;
    worker->count = old_count;
    return status;
}

errand_status sqlite_subscribe(struct backend *backend,
                               const struct handler_settings *const *handlers, size_t count) {
    struct store *store = (struct store *)backend;
    if (store->worker)
        return resubscribe(store->worker, handlers, count);
    struct worker *worker;
    errand_status status = worker_create(store, &worker);
    if (!status)
        status = resubscribe(worker, handlers, count);
    if (status)
        worker_destroy(worker);
    else
        store->worker = worker;
    return status;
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
    struct board *board = &worker->store->file.board;
    int seat = board->own_seat;
    if (seat >= 0)
        board->shared->seats[seat].worker = 0;
    subscriptions_destroy(worker->subscriptions, worker->count);
    g_ptr_array_unref(worker->held);
    g_free(worker->name);
    g_free(worker);
}
