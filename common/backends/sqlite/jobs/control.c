/* An operator's actions. One that touches many jobs commits in steps, so workers go on meanwhile.
 */
#include "backends/sqlite/jobs/forget.h"
#include "backends/sqlite/jobs/stint.h"
#include "backends/sqlite/queries/walk.h"
#include "job/clock.h"

enum { STEP_MS = 10 };

static struct span afresh(struct span span, int64_t now_ms) {
    span.attempts = span.suspicions = span.crashes = span.worker = span.started_ms = 0;
    span.due_ms = now_ms;
    span.revived = true;
    return span_as_ready(span);
}

/* Says what the action makes of these jobs. False if it does not apply to them. */
static bool apply(errand_action action, struct span *span, int64_t now_ms) {
    errand_state state = public_state(span, now_ms);
    bool finished = state_is_finished(span->state), claimed = state_is_claimed(span->state);
    if (action == ERRAND_ACTION_RETRY && state == ERRAND_STATE_DELAYED) {
        span->due_ms = now_ms;
        *span = span_as_ready(*span);
    } else if (action == ERRAND_ACTION_RETRY || action == ERRAND_ACTION_REPLAY) {
        if (!finished || (action == ERRAND_ACTION_RETRY && state == ERRAND_STATE_DONE))
            return false;
        *span = afresh(*span, now_ms);
    } else if (action == ERRAND_ACTION_CANCEL) {
        if (finished || span->state == SPAN_CANCELLING)
            return false;
        *span = claimed ? span_as(*span, SPAN_CANCELLING, span->rank)
                        : span_as(*span, SPAN_CANCELLED, now_ms);
    } else {
        if (claimed)
            return false;
        *span = span_as(*span, SPAN_DELETED, now_ms);
    }
    return true;
}

static void forget_last_run(struct db *db, const struct span *part) {
    db_run(db, "DELETE FROM errand_results WHERE handler = ? AND job BETWEEN ? AND ?",
           number(part->handler), number(part->first), number(part->last));
    db_run(db, "DELETE FROM errand_progress WHERE handler = ? AND job BETWEEN ? AND ?",
           number(part->handler), number(part->first), number(part->last));
}

/* `change` is NULL for a dry run. */
static int64_t take_steps(struct walk *walk, struct db *db, struct change *change,
                          errand_action action) {
    int64_t count = 0;
    int64_t until_ms = clock_steady_ms() + STEP_MS;
    do {
        struct span stored, part;
        if (!walk_step(walk, db, change ? PART_JOBS_MAX : INT64_MAX, &stored, &part) ||
            !apply(action, &part, walk->now_ms))
            continue;
        count += span_length(&part);
        if (change)
            span_set(change, &stored, part);
        if (change && state_is_finished(stored.state) && part.state == SPAN_READY)
            forget_last_run(db, &part);
    } while (!walk->ended && clock_steady_ms() < until_ms && !(change && change_is_long(change)));
    return count;
}

static errand_status step(struct store *store, struct walk *walk, errand_action action,
                          int64_t *count) {
    struct db *db;
    struct change change;
    bool dry = walk->filter->dry_run;
    errand_status status =
        dry ? store_begin_read(store, &db)
            : store_begin_write(store, &store->durable, clock_steady_ms() + LOCK_WAIT_MS, &change);
    if (status)
        return status;
    int64_t more = take_steps(walk, dry ? db : change.db, dry ? NULL : &change, action);
    status = dry ? store_end_read(store) : store_commit(&store->durable, &change);
    *count += status ? 0 : more;
    return status;
}

static errand_status act_on_jobs(struct store *store, errand_action action,
                                 const errand_filter *filter, int64_t *count) {
    bool waiting = filter->state == ERRAND_STATE_READY || filter->state == ERRAND_STATE_DELAYED;
    struct walk walk = {.filter = filter,
                        .now_ms = store->base.settings->now_ms(),
                        .by_number = waiting && !filter->id_count && !filter->dry_run};
    struct stint stint = {0};
    errand_status status;
    while (!(status = step(store, &walk, action, count)) && !walk.ended)
        if (!filter->dry_run)
            stint_give_way(&stint, store);
    return status;
}

static void forget(struct store *store, struct change *change, int64_t handler, const char *name,
                   bool dry_run) {
    if (count_workers(store, change->db, name) > 0)
        db_fail(change->db, ERRAND_REJECTED, "handler %s still has a worker; stop it first", name);
    if (!dry_run)
        forget_begin(change, handler);
}

/* If this fails, the handlers are forgotten all the same, and a worker does the rest. */
static void finish_forgetting(struct store *store) {
    struct stint stint = {0};
    struct change change;
    while (!store_begin_write(store, &store->casual, clock_steady_ms() + LOCK_WAIT_MS, &change)) {
        bool more = forget_step(&change);
        if (store_commit(&store->casual, &change) || !more)
            return;
        stint_give_way(&stint, store);
    }
}

static errand_status act_on_handlers(struct store *store, errand_action action,
                                     const errand_filter *filter, int64_t *count) {
    struct change change;
    errand_status status =
        store_begin_write(store, &store->durable, clock_steady_ms() + LOCK_WAIT_MS, &change);
    if (status)
        return status;
    /* Sorting by an expression has SQLite read all the rows before the first is changed. */
    sqlite3_stmt *row =
        db_query(change.db,
                 "SELECT h.id, h.name FROM errand_handlers h JOIN errand_queues q ON q.id = h.queue"
                 " WHERE NOT forgotten AND (?1 IS NULL OR h.name = ?1)"
                 " AND (?2 IS NULL OR q.name = ?2) ORDER BY +h.id",
                 text(filter->handler), text(filter->queue));
    int64_t handlers = 0;
    for (; db_step(change.db, row); handlers++) {
        int64_t handler = sqlite3_column_int64(row, 0);
        if (action == ERRAND_ACTION_FORGET)
            forget(store, &change, handler, column_text(row, 1), filter->dry_run);
        else if (!filter->dry_run)
            db_run(change.db, "UPDATE errand_handlers SET paused = ? WHERE id = ?",
                   number(action == ERRAND_ACTION_PAUSE), number(handler));
    }
    change.has_work = true;
    status = store_commit(&store->durable, &change);
    *count = status ? 0 : handlers;
    if (!status && action == ERRAND_ACTION_FORGET && !filter->dry_run)
        finish_forgetting(store);
    return status;
}

static errand_status require_handler(struct store *store, const char *name) {
    struct db *db;
    errand_status status = store_begin_read(store, &db);
    if (status)
        return status;
    if (!db_run(db, "SELECT id FROM errand_handlers WHERE name = ?", text(name)))
        db_fail(db, ERRAND_NOT_FOUND, "no worker has ever run a handler named %s here", name);
    return store_end_read(store);
}

errand_status sqlite_control(struct backend *backend, errand_action action,
                             const errand_filter *filter, int64_t *count) {
    struct store *store = (struct store *)backend;
    errand_status status = filter->handler ? require_handler(store, filter->handler) : ERRAND_OK;
    if (status)
        return status;
    return action >= ERRAND_ACTION_PAUSE ? act_on_handlers(store, action, filter, count)
                                         : act_on_jobs(store, action, filter, count);
}
