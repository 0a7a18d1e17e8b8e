/* Makes a handler known to the database, which from then on gives it a copy of each job. */
#include "backends/sqlite/jobs/append.h"
#include "backends/sqlite/jobs/catch_up.h"
#include "backends/sqlite/worker/worker.h"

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
        catch_up_begin(change, handler, queue);
    change->has_outcomes = true; /* a watcher may have been waiting for this name */
    return handler;
}
