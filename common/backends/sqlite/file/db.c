#include "backends/sqlite/file/db.h"

#include "job/clock.h"

enum {
    READ_WAIT_MS = 5000,
    LOCK_RECHECK_US = 2000, /* another program's commit rings no bell */
    COURTESY_US = 200,
};

void db_fail(struct db *db, errand_status status, const char *format, ...) {
    if (db->status)
        return;
    va_list arguments;
    va_start(arguments, format);
    db->error = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    db->status = status;
}

void db_check(struct db *db, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return;
    const char *path = sqlite3_db_filename(db->handle, "main");
    int system_error = code == SQLITE_IOERR ? sqlite3_system_errno(db->handle) : 0;
    if (code == SQLITE_BUSY)
        db_fail(db, ERRAND_UNAVAILABLE, "%s is locked: another program is holding its write lock",
                path);
    else if (code == SQLITE_NOTADB)
        db_fail(db, ERRAND_INVALID, "%s is not an errand database, or any SQLite file", path);
    else if (system_error)
        db_fail(db, ERRAND_UNAVAILABLE, "%s: %s: %s", path, sqlite3_errmsg(db->handle),
                g_strerror(system_error));
    else
        db_fail(db, ERRAND_UNAVAILABLE, "%s: %s", path, sqlite3_errmsg(db->handle));
}

static int wait_for_lock(void *context, int tries) {
    struct db *db = context;
    if (clock_steady_ms() >= db->give_up_ms)
        return 0;
    int64_t timeout_us = MIN(100 * (tries + 1), LOCK_RECHECK_US);
    if (!db->board) {
        g_usleep(timeout_us);
        return 1;
    }
    bell_wait(&db->board->unlocked, db->unlocks_seen, timeout_us);
    db->unlocks_seen = db->board->unlocked.rings;
    return 1;
}

static void announce_unlock(struct db *db) {
    if (db->writing && db->board && !db->borrowed) {
        db->unlocks_seen = db->board->unlocked.rings + 2; /* if others wait */
        db->others_waited = bell_ring(&db->board->unlocked) && !db->others_waited;
    }
    db->writing = false;
}

/* SQLite calls this after each commit that wrote anything. */
static int note_log_size(void *context, sqlite3 *handle, const char *name, int pages) {
    (void)handle;
    (void)name;
    ((struct db *)context)->log_pages = pages;
    return SQLITE_OK;
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

void db_borrow(struct db *db, sqlite3 *handle, struct board_file *board) {
    *db = (struct db){.handle = handle, .board = board, .borrowed = true};
    db->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
}

static errand_status take_error(struct db *db) {
    errand_status status = db->status;
    if (status)
        errand_fail(status, "%s", db->error);
    g_clear_pointer(&db->error, g_free);
    db->status = ERRAND_OK;
    return status;
}

errand_status db_open(struct db *db, const char *path, struct board_file *board, bool durable) {
    sqlite3 *handle = NULL;
    if (sqlite3_open_v2(path, &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)) {
        errand_fail(ERRAND_UNAVAILABLE, "cannot open %s: %s", path,
                    g_strerror(sqlite3_system_errno(handle)));
        sqlite3_close(handle);
        return ERRAND_UNAVAILABLE;
    }
    db_borrow(db, handle, board);
    db->borrowed = false;
    db->durable = durable;
    db->checkpoint_pages = CHECKPOINT_PAGES;
    db->give_up_ms = clock_steady_ms() + READ_WAIT_MS;
    sqlite3_busy_handler(handle, wait_for_lock, db);
    sqlite3_wal_hook(handle, note_log_size, db);
    db_execute(db, "PRAGMA synchronous = NORMAL"); /* see log.h */
    db_execute(db, "PRAGMA secure_delete = FAST"); /* Debian's ON rewrites every freed page */
    db_execute(db, "PRAGMA temp_store = MEMORY");
    db_execute(db, "PRAGMA journal_size_limit = 67108864");
    errand_status status = take_error(db);
    if (status)
        db_close(db);
    return status;
}

static void close_one(struct db *db) {
    g_clear_pointer(&db->statements, g_hash_table_unref);
    if (!db->borrowed)
        sqlite3_close(db->handle);
    g_free(db->error);
    *db = (struct db){0};
}

void db_close(struct db *db) {
    if (db->guard)
        close_one(db->guard);
    g_free(db->guard);
    close_one(db);
}

void db_begin_read(struct db *db) {
    db->give_up_ms = clock_steady_ms() + READ_WAIT_MS;
    db_execute(db, "BEGIN");
}

void db_begin_write(struct db *db, int64_t give_up_ms) {
    db->give_up_ms = give_up_ms;
    if (db->board) {
        /* SQLite's lock has no queue, so a busy writer would otherwise take it every time. */
        if (db->others_waited)
            bell_wait(&db->board->unlocked, db->unlocks_seen, COURTESY_US);
        db->unlocks_seen = db->board->unlocked.rings;
    }
    db_execute(db, db->borrowed ? "SAVEPOINT errand" : "BEGIN IMMEDIATE");
    db->writing = !db->status;
}

errand_status db_end(struct db *db) {
    db_execute(db, db->borrowed ? "RELEASE errand" : "COMMIT");
    if (db->status && !sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, db->borrowed ? "ROLLBACK TO errand; RELEASE errand" : "ROLLBACK",
                     NULL, NULL, NULL);
    announce_unlock(db);
    return take_error(db);
}

void db_bind(sqlite3_stmt *statement, int index, struct value value) {
    if (value.type == SQLITE_INTEGER)
        sqlite3_bind_int64(statement, index, value.number);
    else if (value.type == SQLITE_TEXT)
        sqlite3_bind_text(statement, index, value.bytes, -1, SQLITE_STATIC);
    else if (value.type == SQLITE_BLOB)
        sqlite3_bind_blob(statement, index, value.bytes, (int)value.number, SQLITE_STATIC);
    else
        sqlite3_bind_null(statement, index);
}

sqlite3_stmt *db_prepare(struct db *db, const char *sql, const struct value *values) {
    if (db->status)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql);
    if (!statement) {
        db_check(db, sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                                        NULL));
        if (!statement)
            return NULL;
        g_hash_table_insert(db->statements, (void *)sql, statement);
    }
    for (int i = 0; values && values[i].type; i++)
        db_bind(statement, i + 1, values[i]);
    return statement;
}

bool db_step(struct db *db, sqlite3_stmt *statement) {
    int code = db->status ? SQLITE_DONE : sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return true;
    db_check(db, code & 0xff);
    sqlite3_reset(statement);
    return false;
}

int64_t db_finish(struct db *db, sqlite3_stmt *statement) {
    if (!db_step(db, statement))
        return 0;
    int64_t value = sqlite3_column_int64(statement, 0);
    db_check(db, sqlite3_reset(statement) & 0xff);
    return value;
}

int64_t db_execute(struct db *db, const char *sql) {
    return db_finish(db, db_prepare(db, sql, NULL));
}
