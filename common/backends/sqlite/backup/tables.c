/* Restores into a database that errand shares. The application's tables are not errand's to take
 * back in time, and its connections must keep their file. */
#include "backends/sqlite/backup/backup.h"
#include "backends/sqlite/file/follow.h"
#include "backends/sqlite/file/soundness.h"
#include "job/clock.h"

/* Each gives statements to run. SQLite copies a table fastest if its indexes are already there, and
 * the triggers come last so that they do not fire. */
static const char *const script_parts[] = {
    "SELECT printf('DROP %s main.\"%w\"', type, name) FROM main.sqlite_schema"
    " WHERE type IN ('table', 'view') AND " IS_ERRANDS,
    "SELECT sql FROM backup.sqlite_schema WHERE type = 'table' AND " IS_ERRANDS,
    "SELECT sql FROM backup.sqlite_schema WHERE type = 'index' AND sql NOT NULL AND " IS_ERRANDS,
    "SELECT printf('INSERT INTO main.\"%w\" SELECT * FROM backup.\"%w\"', name, name)"
    " FROM backup.sqlite_schema WHERE type = 'table' AND " IS_ERRANDS,
    "SELECT sql FROM backup.sqlite_schema WHERE type IN ('view', 'trigger') AND " IS_ERRANDS,
};

static void replace(struct db *db) {
    g_autoptr(GString) script = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(script_parts); i++)
        for (sqlite3_stmt *row = db_prepare(db, script_parts[i], NULL); db_step(db, row);)
            g_string_append_printf(script, "%s;", column_text(row, 0));
    g_string_append(script, "DELETE FROM main.sqlite_sequence WHERE name GLOB 'errand_*';"
                            "INSERT INTO main.sqlite_sequence"
                            " SELECT * FROM backup.sqlite_sequence WHERE name GLOB 'errand_*'");
    if (!db->status)
        db_check(db, sqlite3_exec(db->handle, script->str, NULL, NULL, NULL));
}

errand_status tables_replace(struct db *db, const struct copy *copy) {
    follow_hold(db);
    db_run(db, "ATTACH ? AS backup", text(copy->path));
    struct change change;
    change_begin(&change, db, db->file->settings->now_ms(), clock_steady_ms() + LOCK_WAIT_MS);
    replace(db);
    adopt_workers(&change, &db->file->board);
    errand_status status = change_commit(&change);
    follow_release(db);
    return status;
}
