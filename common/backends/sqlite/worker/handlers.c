/* Makes a handler known to the database, which from then on gives it a copy of each job. */
#include "backends/sqlite/jobs/append.h"
#include "backends/sqlite/jobs/recipients.h"
#include "backends/sqlite/worker/worker.h"

static void add_kept(struct change *change, struct span span, int64_t handler, bool before_gap) {
    if (!span.first)
        return;
    span.handler = handler;
    span.revived = before_gap; /* pruning may have broken its keys' chains */
    span_add(change, &span);
}

static void add_kept_jobs(struct change *change, int64_t handler, int64_t queue, int64_t after) {
    sqlite3_stmt *rows = db_query(
        change->db, "SELECT id, due, priority, group_id FROM errand_jobs WHERE id > ? AND id < ?",
        number(MAX(after, queue_start(queue))), number(queue_start(queue + 1)));
    struct span run = {0};
    while (db_step(change->db, rows)) {
        struct span job = span_for_new(sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                                       sqlite3_column_int(rows, 2), sqlite3_column_int64(rows, 3),
                                       change->now_ms);
        bool adjacent = job.first == run.last + 1;
        if (adjacent && job.due_ms == run.due_ms && job.priority == run.priority &&
            job.group == run.group) {
            run.last = job.last;
            continue;
        }
        add_kept(change, run, handler, !adjacent);
        run = job;
    }
    add_kept(change, run, handler, false);
}

static int64_t find_known(struct db *db, const struct handler_settings *settings) {
    sqlite3_stmt *row = db_query(db,
                                 "SELECT h.id, q.name FROM errand_handlers h"
                                 " JOIN errand_queues q ON q.id = h.queue WHERE h.name = ?",
                                 text(settings->name));
    int64_t handler = 0;
    while (db_step(db, row)) {
        handler = sqlite3_column_int64(row, 0);
        if (g_strcmp0(column_text(row, 1), settings->queue) != 0)
            db_fail(db, ERRAND_INVALID,
                    "handler %s belongs to queue %s, not %s; give it another name, or forget it",
                    settings->name, column_text(row, 1), settings->queue);
    }
    return handler;
}

int64_t handler_register(struct change *change, const struct handler_settings *settings) {
    struct db *db = change->db;
    int64_t handler = find_known(db, settings);
    if (handler)
        return handler;

    /* The first to want the oldest jobs takes over those that waited for a handler. */
    int64_t queue = queue_ensure(db, settings->queue);
    if (settings->start == START_OLDEST)
        handler = db_run(db,
                         "UPDATE errand_handlers SET name = ?"
                         " WHERE queue = ? AND name IS NULL AND NOT forgotten RETURNING id",
                         text(settings->name), number(queue));
    if (!handler)
        handler = db_run(db, "INSERT INTO errand_handlers (name, queue) VALUES (?, ?) RETURNING id",
                         text(settings->name), number(queue));
    if (settings->start == START_OLDEST)
        add_kept_jobs(change, handler, queue,
                      db_run(db,
                             "SELECT last FROM errand_spans WHERE handler = ?"
                             " ORDER BY first DESC LIMIT 1",
                             number(handler)));
    change->has_outcomes = true; /* a watcher may have been waiting for this name */
    return handler;
}
