/* Records failed attempts. An outage fails every job again and again with one stack trace, so a row
 * that repeats the error before it holds NULL instead. Only a job's latest failures are kept. */
#include "backends/sqlite/worker/worker.h"

enum { FAILURES_KEPT = 50 };

/* The oldest that stays may be a repeat, so the row with its error stays too. */
static void drop_oldest(struct db *db, int64_t handler, int64_t job) {
    int64_t oldest = db_run(db,
                            "SELECT id FROM errand_failures WHERE handler = ? AND job = ?"
                            " ORDER BY id DESC LIMIT 1 OFFSET ?",
                            number(handler), number(job), number(FAILURES_KEPT - 1));
    if (oldest)
        db_run(db,
               "DELETE FROM errand_failures WHERE handler = ?1 AND job = ?2 AND id < ?3"
               " AND id != (SELECT max(id) FROM errand_failures"
               "  WHERE handler = ?1 AND job = ?2 AND id <= ?3 AND error NOT NULL)",
               number(handler), number(job), number(oldest));
}

void failure_store(struct worker *worker, const struct span *span, const errand_job *job) {
    struct db *db = &worker->db;
    const struct attempt *attempt = &job->attempt;
    int64_t position = sqlite_job(job)->number;
    bool may_have_failed = span->attempts > 0 || span->revived;
    bool repeats =
        may_have_failed &&
        db_run(db,
               "SELECT error = ? FROM errand_failures"
               " WHERE handler = ? AND job = ? AND error NOT NULL ORDER BY id DESC LIMIT 1",
               text(attempt->output), number(span->handler), number(position));
    db_run(db, "INSERT INTO errand_failures VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
           number(span->handler), number(position), number(attempt->verdict.attempts),
           text(worker->name), number(attempt->started_ms), number(attempt->finished_ms),
           text(repeats ? NULL : attempt->output));
    if (may_have_failed)
        drop_oldest(db, span->handler, position);
}
