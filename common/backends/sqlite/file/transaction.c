/* Begins and ends transactions, each on the file that the path leads to at that time. */
#include "backends/sqlite/file/drift.h"
#include "backends/sqlite/file/fingerprint.h"
#include "backends/sqlite/file/follow.h"
#include "backends/sqlite/file/space.h"
#include "backends/sqlite/file/suspension.h"
#include "job/clock.h"

enum { COURTESY_US = 200, FOLLOW_TRIES = 3 };

static void roll_back(struct db *db) {
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, db->borrowed ? "ROLLBACK TO errand; RELEASE errand" : "ROLLBACK",
                     NULL, NULL, NULL);
}

static void allow_suspension(struct db *db) {
    if (db->defers_suspension)
        suspension_allow();
    db->defers_suspension = false;
}

/* The file is checked after `sql`, so that a restore, which takes the write lock, comes either
 * before the check or after the commit. */
static void begin(struct db *db, const char *sql, bool takes_lock) {
    for (int tries = 1;; tries++) {
        bool is_connected = follow_hold(db);
        if ((db->defers_suspension = takes_lock))
            suspension_defer();
        db_execute(db, sql);
        if (!is_connected || !db->file || drift_find(db->file, db, false) == DRIFT_NONE)
            return;
        if (tries == FOLLOW_TRIES) {
            db_fail(db, ERRAND_UNAVAILABLE, "%s keeps being replaced", db->path);
            return;
        }
        roll_back(db);
        allow_suspension(db);
        db_take_error(db);
        follow_release(db);
    }
}

void db_begin_read(struct db *db) {
    db->give_up_ms = clock_steady_ms() + READ_WAIT_MS;
    begin(db, "BEGIN", false);
}

static void begin_borrowed(struct db *db) {
    begin(db, "SAVEPOINT errand", false);
    int has_moved = 0;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved)
        db_fail(db, ERRAND_UNAVAILABLE,
                "%s has been replaced since that connection was opened; open it again", db->path);
}

static void begin_own(struct db *db) {
    if (db->board) {
        /* SQLite's lock has no queue, so a busy writer would otherwise take it every time. */
        if (db->others_waited)
            bell_wait(&db->board->unlocked, db->unlocks_seen, COURTESY_US);
        db->unlocks_seen = db->board->unlocked.rings;
    }
    begin(db, "BEGIN IMMEDIATE", true);
}

void db_begin_write(struct db *db, int64_t give_up_ms) {
    db->give_up_ms = give_up_ms;
    db->is_submit = db->was_replaced = false;
    db->log_pages = 0;
    if (db->borrowed)
        begin_borrowed(db);
    else
        begin_own(db);
    db->writing = !db->status;
    if (db->writing && db->file)
        space_begin(db);
}

static void announce_unlock(struct db *db) {
    if (db->writing && db->board && !db->borrowed) {
        db->unlocks_seen = db->board->unlocked.rings + 2; /* if others wait */
        db->others_waited = bell_ring(&db->board->unlocked) && !db->others_waited;
    }
    db->writing = false;
    allow_suspension(db);
}

errand_status db_end(struct db *db) {
    bool is_own_write = db->writing && db->file && !db->borrowed;
    if (is_own_write)
        space_check(db);
    db_execute(db, db->borrowed ? "RELEASE errand" : "COMMIT");
    if (db->status)
        roll_back(db);
    announce_unlock(db);
    if (is_own_write && db->log_pages > 0)
        fingerprint_note_commit(db);
    errand_status status = db_take_error(db);
    if (status && db->file && db->cause == CAUSE_FULL_DISK)
        status = space_fail(db->file);
    follow_release(db);
    return status;
}

void db_close(struct db *db) {
    if (db->file && !db->borrowed)
        follow_forget(db);
    else
        db_disconnect(db, true);
    g_free(db->error);
    *db = (struct db){0};
}
