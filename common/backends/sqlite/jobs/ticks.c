/* Stores a schedule's tick and its job in one commit. */
#include "backends/sqlite/jobs/ticks.h"

#include "backends/sqlite/jobs/append.h"
#include "backends/sqlite/store.h"
#include "job/clock.h"

enum { TICK_WAIT_MS = 1000 };

/* Returns the tick that is stored afterwards. */
static int64_t store_tick(struct db *db, struct appender *appender, const struct tick *due,
                          int64_t tick_ms) {
    if (due->is_note_only) {
        db_run(db, "UPDATE errand_schedules SET note = ? WHERE name = ?", text(due->note),
               text(due->schedule));
        return due->last_ms;
    }
    if (due->last_ms == 0)
        db_run(db, "INSERT OR IGNORE INTO errand_schedules (name) VALUES (?)", text(due->schedule));
    db_run(db,
           "UPDATE errand_schedules SET last_tick = ?, note = ?"
           " WHERE name = ? AND ifnull(last_tick, 0) = ?",
           number(tick_ms), text(due->note), text(due->schedule), number(due->last_ms));
    if (sqlite3_changes(db->handle) == 0)
        return db_run(db, "SELECT last_tick FROM errand_schedules WHERE name = ?",
                      text(due->schedule));
    if (due->request)
        appender_add(appender, due->request, 1, &(errand_id){0});
    return tick_ms;
}

errand_status sqlite_tick(struct backend *backend, struct tick *ticks, size_t count,
                          int64_t tick_ms) {
    struct store *store = (struct store *)backend;
    struct change change;
    errand_status status =
        store_begin_write(store, &store->durable, clock_steady_ms() + TICK_WAIT_MS, &change);
    if (status)
        return status;
    g_autofree int64_t *stored_ms = g_new(int64_t, count);
    struct appender *appender = appender_create(&change);
    appender_take_ticks(appender);
    for (size_t i = 0; i < count; i++)
        stored_ms[i] = store_tick(change.db, appender, &ticks[i], tick_ms);
    appender_finish(appender);
    status = store_commit(&store->durable, &change);
    for (size_t i = 0; !status && i < count; i++)
        tick_settle(&ticks[i], stored_ms[i]);
    return status;
}

errand_status sqlite_list_ticks(struct backend *backend, tick_visitor *visit, void *context) {
    struct store *store = (struct store *)backend;
    struct db *db;
    errand_status status = store_begin_read(store, &db);
    if (status)
        return status;
    sqlite3_stmt *row = db_prepare(db, "SELECT name, last_tick, note FROM errand_schedules", NULL);
    while (db_step(db, row))
        visit(column_text(row, 0), sqlite3_column_int64(row, 1), column_text(row, 2), context);
    return store_end_read(store);
}
