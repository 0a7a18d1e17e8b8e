#include "backends/sqlite/format/schema.h"

#include "job/clock.h"
#include "job/id.h"

#include <inttypes.h>

enum { VERSION = 1, CREATE_WAIT_MS = 10000 };

static const char tables[] =
    "CREATE TABLE errand_format (version INTEGER NOT NULL);"

    "CREATE TABLE errand_queues (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,"
    " last_pruned INTEGER NOT NULL DEFAULT 0);"

    "CREATE TABLE errand_jobs (id INTEGER PRIMARY KEY, created INTEGER NOT NULL, due INTEGER,"
    " priority INTEGER, group_id INTEGER, traceparent TEXT, key TEXT, previous INTEGER,"
    " unique_key TEXT, payload BLOB);"

    "CREATE TABLE errand_keys (queue INTEGER, is_unique INTEGER, key TEXT, job INTEGER NOT NULL,"
    " PRIMARY KEY (queue, is_unique, key)) WITHOUT ROWID;"

    "CREATE TABLE errand_handlers (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE,"
    " queue INTEGER NOT NULL, forgotten INTEGER NOT NULL DEFAULT 0,"
    " paused INTEGER NOT NULL DEFAULT 0, pace INTEGER NOT NULL DEFAULT 0, keep INTEGER);"
    "CREATE INDEX errand_handlers_by_queue ON errand_handlers (queue);"

    "CREATE TABLE errand_spans (handler INTEGER, first INTEGER, last INTEGER, state INTEGER,"
    " rank INTEGER, attempts INTEGER, priority INTEGER, due INTEGER, group_id INTEGER,"
    " suspicions INTEGER, crashes INTEGER, chained INTEGER, revived INTEGER, worker INTEGER,"
    " started INTEGER, PRIMARY KEY (handler, first)) WITHOUT ROWID;"
    "CREATE INDEX errand_spans_by_state ON errand_spans (handler, state, rank, first);"

    "CREATE TABLE errand_counts (handler INTEGER, state INTEGER, jobs INTEGER NOT NULL,"
    " PRIMARY KEY (handler, state)) WITHOUT ROWID;"

    "CREATE TABLE errand_failures (id INTEGER PRIMARY KEY, handler INTEGER, job INTEGER,"
    " attempt INTEGER, worker TEXT, started INTEGER, finished INTEGER, error TEXT);"
    "CREATE INDEX errand_failures_by_job ON errand_failures (handler, job);"

    "CREATE TABLE errand_results (handler INTEGER, job INTEGER, result BLOB,"
    " PRIMARY KEY (handler, job));"

    "CREATE TABLE errand_progress (handler INTEGER, job INTEGER, percent INTEGER, note TEXT,"
    " PRIMARY KEY (handler, job)) WITHOUT ROWID;"

    "CREATE TABLE errand_groups (id INTEGER PRIMARY KEY, then_queue TEXT,"
    " unfinished INTEGER NOT NULL DEFAULT 0, done INTEGER NOT NULL DEFAULT 0,"
    " dead INTEGER NOT NULL DEFAULT 0, cancelled INTEGER NOT NULL DEFAULT 0);"

    "CREATE TABLE errand_workers (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, handlers TEXT,"
    " seat INTEGER, started INTEGER, ended INTEGER);"
    "CREATE INDEX errand_workers_by_end ON errand_workers (ended);"

    "CREATE TABLE errand_schedules (name TEXT PRIMARY KEY, last_tick INTEGER) WITHOUT ROWID;";

void id_format(errand_id *id, int64_t job) {
    char *end = id_write_number(id->text, queue_of(job));
    *end++ = '-';
    id_write_number(end, job - queue_start(queue_of(job)));
}

int64_t id_parse(const errand_id *id) {
    char *end;
    uint64_t queue = g_ascii_strtoull(id->text, &end, 10);
    uint64_t place = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : 0;
    bool valid = !*end && queue < QUEUES_MAX && place > 0 && place < (uint64_t)queue_start(1);
    return valid ? queue_start((int64_t)queue) + (int64_t)place : 0;
}

/* Whether the file has errand's tables. Fails if it has what errand must not touch. */
static bool has_tables(struct db *db, const char *path, bool may_share) {
    if (!db_execute(db, "SELECT count(*) FROM sqlite_schema WHERE name = 'errand_format'")) {
        if (!may_share && db_execute(db, "SELECT count(*) FROM sqlite_schema"))
            db_fail(db, ERRAND_INVALID,
                    "%s is another program's database; name a new file, or set share-db to true "
                    "if errand should add its tables to this one",
                    path);
        return false;
    }
    int64_t version = db_execute(db, "SELECT version FROM errand_format");
    if (version != VERSION)
        db_fail(db, ERRAND_INVALID,
                "%s was written by a newer errand: it has format %" PRId64
                ", and this release reads up to %d",
                path, version, VERSION);
    return true;
}

/* This switch can be busy without waiting, when several processes create the file at once. */
static errand_status use_wal(struct db *db, const char *path) {
    db->give_up_ms = clock_steady_ms() + CREATE_WAIT_MS;
    while (sqlite3_exec(db->handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL) == SQLITE_BUSY &&
           clock_steady_ms() < db->give_up_ms)
        g_usleep(1000);
    db_check(db, sqlite3_errcode(db->handle));
    db_begin_read(db);
    if (!db_execute(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"))
        db_fail(db, ERRAND_UNAVAILABLE, "%s cannot have a write-ahead log; use a local disk", path);
    return db_end(db);
}

static errand_status create_tables(struct db *db, const char *path, bool may_share) {
    db_begin_write(db, clock_steady_ms() + CREATE_WAIT_MS);
    if (!has_tables(db, path, may_share) && !db->status) {
        db_check(db, sqlite3_exec(db->handle, tables, NULL, NULL, NULL));
        db_run(db, "INSERT INTO errand_format VALUES (?)", number(VERSION));
    }
    return db_end(db);
}

errand_status schema_prepare(struct db *db, bool may_share, bool had_log) {
    const char *path = sqlite3_db_filename(db->handle, "main");
    db_begin_read(db);
    bool exists = has_tables(db, path, may_share);
    errand_status status = db_end(db);
    if (status) {
        /* Closing would move another program's log into its file. */
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log, NULL);
        return status;
    }
    status = use_wal(db, path);
    return status || exists ? status : create_tables(db, path, may_share);
}
