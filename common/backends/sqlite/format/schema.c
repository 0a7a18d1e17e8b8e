/* Brings a file to today's format. All the steps are one transaction, so a process that is killed
 * half-way leaves the file as it was. */
#include "backends/sqlite/format/schema.h"

#include "job/clock.h"

#include <inttypes.h>

enum {
    CREATE_WAIT_MS = 10000,
    OLD_WORKER_WAIT_MS = 5000, /* it may be on its way out, in the same deploy */
    OLD_WORKER_RECHECK_US = 50000,
};

static const char *path_of(struct db *db) {
    return sqlite3_db_filename(db->handle, "main");
}

static int64_t stored_version(struct db *db) {
    int64_t version = db_execute(db, "SELECT version FROM errand_format");
    if (version > FORMAT_VERSION)
        db_fail(db, ERRAND_INVALID,
                "%s was written by a newer errand: it has format %" PRId64
                ", and this release reads up to %d",
                path_of(db), version, FORMAT_VERSION);
    if (version < 1 && !db->status) {
        db_fail(db, ERRAND_INVALID, "%s is damaged: errand_format holds no version", path_of(db));
        db->cause = CAUSE_DAMAGE;
    }
    return version;
}

/* 0 if the file has none of errand's tables. Fails if it has what errand must not touch. */
static int64_t find_version(struct db *db, bool may_share) {
    if (db_execute(db, "SELECT count(*) FROM sqlite_schema WHERE name = 'errand_format'"))
        return stored_version(db);
    if (!may_share && db_execute(db, "SELECT count(*) FROM sqlite_schema"))
        db_fail(db, ERRAND_INVALID,
                "%s is another program's database; name a new file, or set share-db to true "
                "if errand should add its tables to this one",
                path_of(db));
    return 0;
}

void schema_require_current(struct db *db) {
    if (stored_version(db) < FORMAT_VERSION)
        db_fail(db, ERRAND_UNAVAILABLE,
                "%s was replaced by a copy in an older format; restart this program to upgrade it",
                path_of(db));
}

/* This switch can be busy without waiting, when several processes create the file at once. */
static errand_status use_wal(struct db *db) {
    db->give_up_ms = clock_steady_ms() + CREATE_WAIT_MS;
    while (sqlite3_exec(db->handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL) == SQLITE_BUSY &&
           clock_steady_ms() < db->give_up_ms)
        g_usleep(1000);
    db_check(db, sqlite3_errcode(db->handle));
    db_begin_read(db);
    if (!db_execute(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"))
        db_fail(db, ERRAND_UNAVAILABLE, "%s cannot have a write-ahead log; use a local disk",
                path_of(db));
    return db_end(db);
}

/* An older worker would run jobs by the old rules, and shutting it out would lose the outcomes of
 * those that it is running. So the file stays as it is for as long as one lives. */
static bool refuse_if_in_use(struct db *db) {
    struct board board = {0};
    bool in_use = false;
    sqlite3_stmt *row =
        db_prepare(db, "SELECT id, seat, name FROM errand_workers WHERE ended IS NULL", NULL);
    while (db_step(db, row)) {
        if (!board.shared && board_open(&board, path_of(db)))
            db_fail(db, ERRAND_UNAVAILABLE, "%s", errand_last_error());
        else if ((in_use = board_is_seated(&board, sqlite3_column_int(row, 1),
                                           sqlite3_column_int64(row, 0))))
            db_fail(db, ERRAND_UNAVAILABLE,
                    "%s cannot be upgraded while a worker of an older errand is using it (%s); "
                    "stop the old workers first, and their jobs will carry over",
                    path_of(db), column_text(row, 2));
    }
    board_close(&board);
    return in_use;
}

static errand_status migrate(struct db *db, bool may_share, bool *in_use) {
    db_begin_write(db, clock_steady_ms() + CREATE_WAIT_MS);
    int64_t version = find_version(db, may_share); /* another process may have been quicker */
    *in_use = version > 0 && version < FORMAT_VERSION && refuse_if_in_use(db);
    for (; version < FORMAT_VERSION && !db->status; version++) {
        db_check(db, sqlite3_exec(db->handle, migrations[version], NULL, NULL, NULL));
        db_execute(db, "DELETE FROM errand_format");
        db_run(db, "INSERT INTO errand_format VALUES (?)", number(version + 1));
    }
    return db_end(db);
}

errand_status schema_prepare(struct db *db, bool may_share, bool had_log) {
    db_begin_read(db);
    int64_t version = find_version(db, may_share);
    errand_status status = db_end(db);
    if (status) {
        /* Closing would move another program's log into its file. */
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log, NULL);
        return status;
    }
    if ((status = use_wal(db)) || version == FORMAT_VERSION)
        return status;
    int64_t give_up_ms = clock_steady_ms() + OLD_WORKER_WAIT_MS;
    for (bool in_use;; g_usleep(OLD_WORKER_RECHECK_US)) {
        status = migrate(db, may_share, &in_use);
        if (!in_use || clock_steady_ms() >= give_up_ms)
            return status;
    }
}
