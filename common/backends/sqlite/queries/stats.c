/* Summaries, read from the running counts so that they cost the same with any number of jobs. */
#include "backends/sqlite/queries/health.h"
#include "backends/sqlite/queries/walk.h"

/* Jobs that have fallen due while no worker was there to move them. More than this many spans of
 * them stay counted as delayed. */
enum { OVERDUE_SPANS_MAX = 20000 };

/* For a row that starts with a worker's id and seat. */
static bool is_present(struct store *store, sqlite3_stmt *row) {
    return board_is_seated(&store->file.board, sqlite3_column_int(row, 1),
                           sqlite3_column_int64(row, 0));
}

int64_t count_workers(struct store *store, struct db *db, const char *handler) {
    sqlite3_stmt *row = db_query(db,
                                 "SELECT id, seat FROM errand_workers"
                                 " WHERE ended IS NULL AND instr(handlers, ',' || ? || ',')",
                                 text(handler));
    int64_t count = 0;
    while (db_step(db, row))
        count += is_present(store, row);
    return count;
}

struct trouble trouble_of(struct store *store, struct db *db, int64_t handler) {
    sqlite3_stmt *row = db_query(db,
                                 "SELECT id, seat, down, long_job, long_job_started"
                                 " FROM errand_health JOIN errand_workers ON id = worker"
                                 " WHERE handler = ? AND ended IS NULL ORDER BY long_job_started",
                                 number(handler));
    struct trouble trouble = {0};
    while (db_step(db, row)) {
        if (!is_present(store, row))
            continue;
        if (!trouble.down)
            trouble.down = g_strdup(column_text(row, 2));
        if (!trouble.long_job.text[0] && column_text(row, 3)) {
            g_strlcpy(trouble.long_job.text, column_text(row, 3), sizeof trouble.long_job.text);
            trouble.long_job_started_ms = sqlite3_column_int64(row, 4);
        }
    }
    return trouble;
}

static int64_t *count_of(errand_handler_info *info, errand_state state) {
    int64_t *counts[] = {NULL,        &info->ready, &info->delayed,  &info->running,
                         &info->done, &info->dead,  &info->cancelled};
    return counts[state];
}

static void add_counts(struct db *db, int64_t handler, int64_t now_ms, errand_handler_info *info) {
    sqlite3_stmt *row =
        db_query(db, "SELECT state, jobs FROM errand_counts WHERE handler = ?", number(handler));
    while (db_step(db, row)) {
        struct span span = {.state = sqlite3_column_int(row, 0), .rank = INT64_MAX};
        int64_t *count = count_of(info, public_state(&span, now_ms));
        if (count)
            *count += sqlite3_column_int64(row, 1);
    }
    int64_t overdue = db_run(db,
                             "SELECT sum(jobs) FROM (SELECT last - first + 1 AS jobs"
                             " FROM errand_spans INDEXED BY errand_spans_by_state"
                             " WHERE handler = ? AND state IN (?, ?) AND rank <= ? LIMIT ?)",
                             number(handler), number(SPAN_DELAYED), number(SPAN_RETRYING),
                             number(now_ms), number(OVERDUE_SPANS_MAX));
    info->delayed -= overdue;
    info->ready += overdue;
}

static int64_t oldest_age_ms(struct db *db, int64_t handler, int64_t now_ms) {
    int64_t oldest_ms = now_ms;
    for (enum span_state state = SPAN_READY; state < SPAN_RUNNING; state++) {
        struct span span;
        if (!span_first(db, handler, state, INT64_MIN, INT64_MAX, &span))
            continue;
        int64_t due_ms = span.due_ms ? span.due_ms
                                     : db_run(db, "SELECT created FROM errand_jobs WHERE id = ?",
                                              number(span.first));
        oldest_ms = MIN(oldest_ms, due_ms);
    }
    return now_ms - oldest_ms;
}

errand_status sqlite_stats(struct backend *backend, errand_handler_visitor visit, void *context) {
    struct store *store = (struct store *)backend;
    int64_t now_ms = backend->settings->now_ms();
    struct db *db;
    errand_status status = store_begin_read(store, &db);
    if (status)
        return status;
    sqlite3_stmt *row = db_prepare(db,
                                   "SELECT h.id, h.name, q.name, paused FROM errand_handlers h"
                                   " JOIN errand_queues q ON q.id = h.queue WHERE NOT forgotten"
                                   " ORDER BY h.name IS NULL, h.name, q.name",
                                   NULL);
    while (db_step(db, row)) {
        int64_t handler = sqlite3_column_int64(row, 0);
        errand_handler_info info = {.name = column_text(row, 1),
                                    .queue = column_text(row, 2),
                                    .paused = sqlite3_column_int(row, 3),
                                    .lag = ERRAND_COUNT_UNKNOWN,
                                    .oldest_age_ms = oldest_age_ms(db, handler, now_ms)};
        info.workers = count_workers(store, db, info.name);
        add_counts(db, handler, now_ms, &info);
        struct trouble trouble = trouble_of(store, db, handler);
        info.down = trouble.down;
        info.long_job = trouble.long_job.text[0] ? trouble.long_job.text : NULL;
        info.long_job_started_ms = trouble.long_job_started_ms;
        if (!db->status && (info.name || info.ready || info.delayed || info.cancelled))
            visit(&info, context);
        g_free(trouble.down);
    }
    return store_end_read(store);
}

errand_status sqlite_workers(struct backend *backend, errand_worker_visitor visit, void *context) {
    struct store *store = (struct store *)backend;
    struct db *db;
    errand_status status = store_begin_read(store, &db);
    if (status)
        return status;
    sqlite3_stmt *row = db_prepare(db,
                                   "SELECT id, seat, name, trim(handlers, ','), started"
                                   " FROM errand_workers WHERE ended IS NULL",
                                   NULL);
    while (db_step(db, row))
        if (is_present(store, row))
            visit(&(errand_worker_info){column_text(row, 2), column_text(row, 3),
                                        sqlite3_column_int64(row, 4),
                                        count_claimed(db, sqlite3_column_int64(row, 0))},
                  context);
    return store_end_read(store);
}
