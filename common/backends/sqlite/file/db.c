/* Opens and closes a connection, and keeps its first error. */
#include "backends/sqlite/file/db.h"

#include "backends/sqlite/file/holder.h"
#include "backends/sqlite/file/suspension.h"
#include "job/clock.h"

#include <errno.h>

enum { LOCK_RECHECK_US = 2000 }; /* another program's commit rings no bell */

void db_fail(struct db *db, errand_status status, const char *format, ...) {
    if (db->status)
        return;
    va_list arguments;
    va_start(arguments, format);
    db->error = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    db->status = status;
    db->cause = CAUSE_OTHER;
}

void db_check(struct db *db, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || db->status)
        return;
    int system_error =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(db->handle) : 0;
    g_autofree char *holder = code == SQLITE_BUSY ? holder_describe(db->path) : NULL;
    if (code == SQLITE_BUSY)
        db_fail(db, ERRAND_UNAVAILABLE, "%s is locked: %s is holding its write lock", db->path,
                holder);
    else if (code == SQLITE_NOTADB)
        db_fail(db, ERRAND_INVALID, "%s is not an errand database, or any SQLite file", db->path);
    else if (code == SQLITE_CORRUPT)
        db_fail(db, ERRAND_UNAVAILABLE, "%s is damaged: %s", db->path, sqlite3_errstr(code));
    else if (system_error)
        db_fail(db, ERRAND_UNAVAILABLE, "%s: %s: %s", db->path, sqlite3_errmsg(db->handle),
                g_strerror(system_error));
    else
        db_fail(db, ERRAND_UNAVAILABLE, "%s: %s", db->path, sqlite3_errmsg(db->handle));
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        db->cause = CAUSE_DAMAGE;
    if (code == SQLITE_FULL || system_error == ENOSPC || system_error == EDQUOT)
        db->cause = CAUSE_FULL_DISK;
}

errand_status db_take_error(struct db *db) {
    errand_status status = db->status;
    if (status)
        errand_fail(status, "%s", db->error);
    g_clear_pointer(&db->error, g_free);
    db->status = ERRAND_OK;
    return status;
}

int db_wait_for_lock(void *context, int tries) {
    struct db *db = context;
    if (clock_steady_ms() >= db->give_up_ms)
        return 0;
    if (db->defers_suspension && !db->writing) {
        suspension_allow();
        suspension_defer();
    }
    int64_t timeout_us = MIN(100 * (tries + 1), LOCK_RECHECK_US);
    if (!db->board) {
        g_usleep(timeout_us);
        return 1;
    }
    bell_wait(&db->board->unlocked, db->unlocks_seen, timeout_us);
    db->unlocks_seen = db->board->unlocked.rings;
    return 1;
}

/* SQLite calls this after each commit that wrote anything. */
static int note_log_size(void *context, sqlite3 *handle, const char *name, int pages) {
    (void)handle;
    (void)name;
    ((struct db *)context)->log_pages = pages;
    return SQLITE_OK;
}

static void install_callbacks(struct db *db) {
    sqlite3_busy_handler(db->handle, db_wait_for_lock, db);
    sqlite3_wal_hook(db->handle, note_log_size, db);
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

void db_borrow(struct db *db, sqlite3 *handle, struct board_file *board) {
    *db = (struct db){.handle = handle,
                      .path = sqlite3_db_filename(handle, "main"),
                      .board = board,
                      .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize),
                      .borrowed = true,
                      .is_connected = true};
}

errand_status db_open(struct db *db, const char *path, const char *query) {
    g_autofree char *escaped = query ? g_uri_escape_string(path, "/", false) : NULL;
    g_autofree char *uri = query ? g_strconcat("file:", escaped, "?", query, NULL) : NULL;
    sqlite3 *handle = NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (uri ? SQLITE_OPEN_URI : 0);
    if (sqlite3_open_v2(uri ? uri : path, &handle, flags, NULL)) {
        errand_fail(ERRAND_UNAVAILABLE, "cannot open %s: %s", path,
                    g_strerror(sqlite3_system_errno(handle)));
        sqlite3_close(handle);
        return ERRAND_UNAVAILABLE;
    }
    db_borrow(db, handle, NULL);
    db->path = path;
    db->borrowed = false;
    db->checkpoint_pages = CHECKPOINT_PAGES;
    install_callbacks(db);
    return ERRAND_OK;
}

errand_status db_configure(struct db *db) {
    db->give_up_ms = clock_steady_ms() + READ_WAIT_MS;
    db_execute(db, "PRAGMA synchronous = NORMAL"); /* see log.h */
    db_execute(db, "PRAGMA secure_delete = FAST"); /* Debian's ON rewrites every freed page */
    db_execute(db, "PRAGMA temp_store = MEMORY");
    db_execute(db, "PRAGMA journal_size_limit = 67108864");
    return db_take_error(db);
}

void db_move(struct db *to, struct db *from) {
    to->handle = g_steal_pointer(&from->handle);
    to->statements = g_steal_pointer(&from->statements);
    to->guard = g_steal_pointer(&from->guard);
    to->is_connected = from->is_connected;
    from->is_connected = false;
    install_callbacks(to);
}

static void disconnect_one(struct db *db, bool may_checkpoint) {
    g_clear_pointer(&db->statements, g_hash_table_unref);
    if (db->handle && !db->borrowed) {
        if (!may_checkpoint)
            sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_close(db->handle);
    }
    db->handle = NULL;
    db->is_connected = false;
}

void db_disconnect(struct db *db, bool may_checkpoint) {
    if (db->guard)
        disconnect_one(db->guard, false);
    g_clear_pointer(&db->guard, g_free);
    disconnect_one(db, may_checkpoint);
}

sqlite3_file *db_main_file(const struct db *db) {
    sqlite3_file *file = NULL;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file;
}
