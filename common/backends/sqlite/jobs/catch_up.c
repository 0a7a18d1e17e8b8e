#include "backends/sqlite/jobs/catch_up.h"

#include "backends/sqlite/jobs/recipients.h"

enum { JOBS_PER_CLOCK_READING = 32 };

enum { ID, DUE, PRIORITY, GROUP, MAY_LACK_SUCCESSOR };

static struct span span_of(const struct change *change, int64_t handler, sqlite3_stmt *row) {
    struct span span = span_for_new(sqlite3_column_int64(row, ID), sqlite3_column_int64(row, DUE),
                                    sqlite3_column_int(row, PRIORITY),
                                    sqlite3_column_int64(row, GROUP), change->now_ms);
    span.handler = handler;
    /* Pruning may have broken the chain by which later jobs of its key would wait for it. */
    span.revived = sqlite3_column_int(row, MAY_LACK_SUCCESSOR);
    return span;
}

/* Returns whether any jobs are left. */
static bool give_some(struct change *change, int64_t handler) {
    sqlite3_stmt *row = db_query(change->db,
                                 "SELECT j.id, due, priority, group_id, j.id < last_pruned"
                                 " FROM errand_handlers h CROSS JOIN errand_queues q"
                                 " CROSS JOIN errand_jobs j WHERE h.id = ? AND q.id = h.queue"
                                 " AND j.id BETWEEN catch_up_next AND catch_up_last ORDER BY j.id",
                                 number(handler));
    struct span run = {0};
    int64_t next = 0;
    for (int64_t count = 1; !next && db_step(change->db, row); count++) {
        struct span job = span_of(change, handler, row);
        if (span_continues(&run, &job)) {
            run.last = job.last;
        } else {
            if (run.first)
                span_add(change, &run);
            run = job;
        }
        if (count % JOBS_PER_CLOCK_READING == 0 && change_is_long(change))
            next = job.last + 1;
    }
    sqlite3_reset(row);
    if (run.first)
        span_add(change, &run);
    db_run(change->db, "UPDATE errand_handlers SET catch_up_next = ? WHERE id = ?",
           number_or_null(next), number(handler));
    change->has_work = true;
    return next != 0;
}

void catch_up_begin(struct change *change, int64_t handler, int64_t queue) {
    struct db *db = change->db;
    int64_t last_given =
        db_run(db, "SELECT last FROM errand_spans WHERE handler = ? ORDER BY first DESC LIMIT 1",
               number(handler));
    db_run(db,
           "UPDATE errand_handlers SET catch_up_next = ?,"
           " catch_up_last = (SELECT max(id) FROM errand_jobs WHERE id < ?) WHERE id = ?",
           number(MAX(last_given, queue_start(queue)) + 1), number(queue_start(queue + 1)),
           number(handler));
    give_some(change, handler);
}

static int64_t next_handler(struct db *db) {
    return db_execute(db, "SELECT id FROM errand_handlers WHERE catch_up_next AND NOT forgotten");
}

bool catch_up_is_due(struct db *db) {
    return next_handler(db) != 0;
}

bool catch_up_step(struct change *change) {
    for (int64_t handler; (handler = next_handler(change->db));)
        if (give_some(change, handler))
            return true;
    return false;
}

bool catch_up_will_reach(struct db *db, int64_t handler, int64_t job) {
    return db_run(
        db, "SELECT ? BETWEEN catch_up_next AND catch_up_last FROM errand_handlers WHERE id = ?",
        number(job), number(handler));
}
