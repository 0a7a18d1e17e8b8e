#include "backends/sqlite/file/soundness.h"

#include "backends/sqlite/file/inode.h"
#include "text/format.h"

static void fail_as_damaged(struct db *db, const char *finding) {
    g_autofree char *safe = format_safe(finding, -1, 200);
    db_fail(db, ERRAND_UNAVAILABLE, "%s is damaged: %s", db->path, safe);
    db->cause = CAUSE_DAMAGE;
}

/* An application's indexes may need functions or collations that only it has. */
void soundness_check(struct db *db) {
    bool is_shared = db_execute(db, "SELECT count(*) FROM sqlite_schema WHERE " IS_APPLICATIONS);
    sqlite3_stmt *row = db_prepare(
        db,
        is_shared ? "SELECT integrity_check FROM sqlite_schema, pragma_integrity_check(name)"
                    " WHERE type = 'table' AND " IS_ERRANDS
                  : "PRAGMA integrity_check(1)",
        NULL);
    while (db_step(db, row))
        if (g_strcmp0(column_text(row, 0), "ok") != 0)
            fail_as_damaged(db, column_text(row, 0));
}

/* SQLite takes the rest of a last page that is cut short for zeros. */
void soundness_check_length(struct db *db) {
    int64_t pages = db_execute(db, "PRAGMA page_count");
    if (inode_look(db->path).size < pages * db_execute(db, "PRAGMA page_size"))
        fail_as_damaged(db, "its end is missing");
}

errand_status soundness_check_alone(const char *path) {
    struct db db;
    errand_status status = db_open(&db, path, WITHOUT_LOG);
    if (status)
        return status;
    db_begin_read(&db);
    soundness_check_length(&db);
    soundness_check(&db);
    status = db_end(&db);
    db_close(&db);
    return status;
}
