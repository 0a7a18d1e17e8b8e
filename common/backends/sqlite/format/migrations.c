/* The steps from an empty file to today's format. A step that has been released never changes.
 *
 * They run in one transaction while everybody else waits, so none may read or rewrite a table that
 * grows with the jobs. Adding a column does neither. */
#include "backends/sqlite/format/migrations.h"

static const char format_1[] =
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

/* A 1.0 process checks the format only when it opens the file. What it submits afterwards is still
 * valid, because the tables that it fills without naming their columns keep their shape. It must
 * not run jobs, though, and the trigger stops it from becoming a worker. */
static const char format_2[] =
    "ALTER TABLE errand_jobs ADD COLUMN tag INTEGER;"
    "ALTER TABLE errand_jobs ADD COLUMN twin INTEGER;"
    "ALTER TABLE errand_jobs ADD COLUMN tracestate TEXT;"

    "ALTER TABLE errand_handlers ADD COLUMN catch_up_next INTEGER;"
    "ALTER TABLE errand_handlers ADD COLUMN catch_up_last INTEGER;"

    "ALTER TABLE errand_groups ADD COLUMN tag INTEGER;"
    "CREATE TABLE errand_awaited (handler INTEGER, job INTEGER, group_id INTEGER,"
    " PRIMARY KEY (handler, job, group_id)) WITHOUT ROWID;"

    "ALTER TABLE errand_schedules ADD COLUMN note TEXT;"

    "CREATE TABLE errand_health (handler INTEGER, worker INTEGER, down TEXT, long_job TEXT,"
    " long_job_started INTEGER, PRIMARY KEY (handler, worker)) WITHOUT ROWID;"

    "ALTER TABLE errand_workers ADD COLUMN format INTEGER;"
    "CREATE TRIGGER errand_refuse_old_workers BEFORE INSERT ON errand_workers"
    " WHEN NEW.handlers NOT NULL AND NEW.format IS NULL BEGIN SELECT RAISE(ABORT,"
    " 'a newer errand has upgraded this file; restart this program with that release'); END;";

const char *const migrations[FORMAT_VERSION] = {format_1, format_2};
