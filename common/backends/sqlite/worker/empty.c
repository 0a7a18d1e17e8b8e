/* Whether a worker that runs until its queues are empty may go. */
#include "backends/sqlite/worker/worker.h"

/* Blocked jobs are left out: each waits for a job in another state, which decides. */
enum {
    CLAIMED = 1 << SPAN_RUNNING | 1 << SPAN_TRIAL | 1 << SPAN_CANCELLING,
    PENDING = CLAIMED | 1 << SPAN_READY | 1 << SPAN_SUSPECT,
};

static bool has_work(struct db *db, int64_t handler, int64_t now_ms) {
    bool paused = db_run(db, "SELECT paused FROM errand_handlers WHERE id = ?", number(handler));
    if (db_run(db, "SELECT 1 FROM errand_counts WHERE handler = ? AND jobs > 0 AND 1 << state & ?",
               number(handler), number(paused ? CLAIMED : PENDING)))
        return true;
    struct span span;
    return !paused &&
           (db_run(db, "SELECT catch_up_next FROM errand_handlers WHERE id = ?", number(handler)) ||
            span_first(db, handler, SPAN_RETRYING, 0, now_ms + RETRY_HORIZON_MS, &span) ||
            span_first(db, handler, SPAN_DELAYED, 0, now_ms, &span));
}

bool worker_is_idle(struct worker *worker, int64_t now_ms) {
    for (size_t i = 0; i < worker->count; i++)
        if (has_work(&worker->db, worker->subscriptions[i].handler, now_ms))
            return false;
    return true;
}

/* The retries, and the jobs that wait behind them, however long the line. */
int64_t worker_count_retries(struct worker *worker) {
    int64_t count = 0;
    for (size_t i = 0; i < worker->count; i++)
        count += db_run(&worker->db,
                        "WITH RECURSIVE waiting (first, last) AS (SELECT first, last"
                        "  FROM errand_spans INDEXED BY errand_spans_by_state"
                        "  WHERE handler = ?1 AND state = ?2"
                        " UNION ALL SELECT s.first, s.last FROM waiting w"
                        "  CROSS JOIN errand_spans s INDEXED BY errand_spans_by_state"
                        "  WHERE handler = ?1 AND state = ?3 AND rank BETWEEN w.first AND w.last)"
                        " SELECT sum(last - first + 1) FROM waiting",
                        number(worker->subscriptions[i].handler), number(SPAN_RETRYING),
                        number(SPAN_BLOCKED));
    return count;
}
