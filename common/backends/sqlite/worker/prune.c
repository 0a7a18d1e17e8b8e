/* Removes finished jobs once `keep` has passed. A job's row goes with its last handler's span. */
#include "backends/sqlite/worker/worker.h"

enum {
    STEP_JOBS = 2000,
    CRAMPED_STEP_JOBS = 50, /* on a full disk, a step must fit in what log there is */
    SPAN_COST = 10,         /* in jobs */
    BYTES_PER_JOB = 4096,   /* of payload that cost as much to free as a job does */
    KEEP_MIN_MS = 1000,     /* time for a watcher to read the outcome */
    CHAIN_RECHECK_MS = 60000,
};

static const enum span_state prunable[] = {SPAN_DONE, SPAN_CANCELLED, SPAN_DELETED};

static int64_t cutoff_ms(enum span_state state, int64_t now_ms, int64_t keep_ms) {
    return state == SPAN_DELETED ? now_ms : now_ms - MAX(keep_ms, KEEP_MIN_MS);
}

static sqlite3_stmt *handlers_with_keep(struct db *db, int64_t keep_ms) {
    return db_query(db,
                    "SELECT id, ifnull(keep, ?) FROM errand_handlers WHERE queue NOT IN"
                    " (SELECT queue FROM errand_handlers WHERE catch_up_next AND NOT forgotten)",
                    number(keep_ms));
}

/* A worker's name is needed as long as a job that it ran is kept. */
static int64_t worker_cutoff_ms(struct db *db, int64_t now_ms) {
    return cutoff_ms(SPAN_DONE, now_ms, db_execute(db, "SELECT max(keep) FROM errand_handlers"));
}

bool prune_is_due(struct db *db, int64_t now_ms, int64_t keep_ms) {
    bool due = db_run(db, "SELECT 1 FROM errand_workers WHERE ended < ?",
                      number(worker_cutoff_ms(db, now_ms)));
    struct span span;
    for (sqlite3_stmt *row = handlers_with_keep(db, keep_ms); db_step(db, row);)
        for (size_t i = 0; i < G_N_ELEMENTS(prunable) && !due; i++)
            due = span_first(db, sqlite3_column_int64(row, 0), prunable[i], 0,
                             cutoff_ms(prunable[i], now_ms, sqlite3_column_int64(row, 1)), &span);
    return due;
}

static void delete_jobs(struct db *db, int64_t first, int64_t last) {
    sqlite3_stmt *keyed = db_query(db,
                                   "SELECT id, key, unique_key FROM errand_jobs WHERE id BETWEEN ?"
                                   " AND ? AND (key NOT NULL OR unique_key NOT NULL)",
                                   number(first), number(last));
    while (db_step(db, keyed))
        for (int is_unique = 0; is_unique < 2; is_unique++)
            if (column_text(keyed, 1 + is_unique))
                db_run(db,
                       "DELETE FROM errand_keys"
                       " WHERE queue = ? AND is_unique = ? AND key = ? AND job = ?",
                       number(queue_of(first)), number(is_unique),
                       text(column_text(keyed, 1 + is_unique)),
                       number(sqlite3_column_int64(keyed, 0)));
    db_run(db, "DELETE FROM errand_jobs WHERE id BETWEEN ? AND ?", number(first), number(last));
    db_run(db, "UPDATE errand_queues SET last_pruned = max(last_pruned, ?) WHERE id = ?",
           number(last), number(queue_of(first)));
}

/* The first span of any handler of the queue that reaches `job` or lies after it. */
static struct span first_in_use(struct db *db, int64_t job) {
    struct span first = {.first = INT64_MAX}, span;
    sqlite3_stmt *handlers =
        db_query(db, "SELECT id FROM errand_handlers WHERE queue = ?", number(queue_of(job)));
    while (db_step(db, handlers))
        if (span_find_from(db, sqlite3_column_int64(handlers, 0), job, &span) &&
            span.first < first.first)
            first = span;
    return first;
}

static void delete_unused_jobs(struct db *db, int64_t first, int64_t last) {
    while (first <= last) {
        struct span used = first_in_use(db, first);
        if (used.first > first)
            delete_jobs(db, first, MIN(used.first - 1, last));
        if (used.first > last)
            return;
        first = used.last + 1;
    }
}

/* A span that was itself put off answers for the rest of the way, or each job of a long chain would
 * walk all of it. */
static bool leads_to_unfinished(struct change *change, struct chain_search *search, enum link link,
                                int64_t job) {
    struct span span;
    if (!job || !span_find(change->db, search->handler, job, &span))
        return false;
    return (span.state == SPAN_DELETED && span.rank > change->now_ms) ||
           chain_find_unfinished(search, link, job) != 0;
}

/* Later jobs find their way to an unfinished one of their key or unique key through these. */
static bool links_a_chain(struct change *change, const struct span *span) {
    struct db *db = change->db;
    struct chain_search search = {db, span->handler, .until_ms = change->until_ms};
    if (span_stand_in(span))
        return leads_to_unfinished(change, &search, LINK_TWIN, span_stand_in(span));
    sqlite3_stmt *rows = db_query(db,
                                  "SELECT iif(previous < ?1, previous, 0), iif(twin < ?1, twin, 0)"
                                  " FROM errand_jobs"
                                  " WHERE id BETWEEN ?1 AND ?2 AND (previous < ?1 OR twin < ?1)",
                                  number(span->first), number(span->last));
    bool links = false;
    while (!links && db_step(db, rows))
        links = leads_to_unfinished(change, &search, LINK_KEY, sqlite3_column_int64(rows, 0)) ||
                leads_to_unfinished(change, &search, LINK_TWIN, sqlite3_column_int64(rows, 1));
    sqlite3_reset(rows);
    return links;
}

static void prune_part(struct change *change, const struct span *stored, struct span part) {
    struct db *db = change->db;
    if (part.state != SPAN_DONE && links_a_chain(change, &part)) {
        span_set(change, stored, span_as(part, SPAN_DELETED, change->now_ms + CHAIN_RECHECK_MS));
        return;
    }
    struct edit edit;
    edit_begin(&edit, change, stored);
    edit_remove(&edit, part.first, part.last);
    edit_end(&edit);
    static const char *const details[] = {
        "DELETE FROM errand_failures WHERE handler = ? AND job BETWEEN ? AND ?",
        "DELETE FROM errand_results WHERE handler = ? AND job BETWEEN ? AND ?",
        "DELETE FROM errand_progress WHERE handler = ? AND job BETWEEN ? AND ?",
        "DELETE FROM errand_awaited WHERE handler = ? AND job BETWEEN ? AND ?",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        db_run(db, details[i], number(part.handler), number(part.first), number(part.last));
    delete_unused_jobs(db, part.first, part.last);
}

/* Each row is a job and a size. Ends the span where they use up `budget`, and returns the rest. */
static int64_t spend(struct db *db, const char *sql, struct span *span, int64_t budget) {
    sqlite3_stmt *row =
        db_query(db, sql, number(span->handler), number(span->first), number(span->last));
    while (budget > 0 && db_step(db, row))
        if ((budget -= 1 + sqlite3_column_int64(row, 1) / BYTES_PER_JOB) <= 0)
            span->last = sqlite3_column_int64(row, 0);
    sqlite3_reset(row);
    return budget;
}

/* Cuts the span down to what `budget` pays for, a job at the least, and returns the rest. Large
 * results and long histories can cost far more to free than their jobs do. */
static int64_t fit_to_budget(struct db *db, struct span *span, int64_t budget) {
    static const char *const details[] = {
        "SELECT job, length(result) FROM errand_results WHERE handler = ? AND job BETWEEN ? AND ?",
        "SELECT job, 0 FROM errand_failures WHERE handler = ? AND job BETWEEN ? AND ?",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(details) && span_length(span) > 1; i++)
        spend(db, details[i], span, budget);
    return spend(db, "SELECT id, length(payload) FROM errand_jobs WHERE id BETWEEN ?2 AND ?3", span,
                 budget) -
           SPAN_COST;
}

/* Returns what is left of `budget`. */
static int64_t prune_handler(struct change *change, int64_t handler, int64_t keep_ms,
                             int64_t budget) {
    for (size_t i = 0; i < G_N_ELEMENTS(prunable); i++) {
        int64_t cutoff = cutoff_ms(prunable[i], change->now_ms, keep_ms);
        for (struct span span;
             budget > 0 && span_first(change->db, handler, prunable[i], 0, cutoff, &span);) {
            struct span part = span;
            budget = fit_to_budget(change->db, &part, budget);
            prune_part(change, &span, part);
            budget = change_is_long(change) ? 0 : budget;
        }
    }
    return budget;
}

bool prune(struct change *change, int64_t keep_ms) {
    struct db *db = change->db;
    int64_t budget = db->is_cramped ? CRAMPED_STEP_JOBS : STEP_JOBS;
    for (sqlite3_stmt *row = handlers_with_keep(db, keep_ms); db_step(db, row);)
        budget = prune_handler(change, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                               budget);
    if (budget <= 0)
        return true;

    db_run(db,
           "DELETE FROM errand_workers WHERE id IN"
           " (SELECT id FROM errand_workers WHERE ended < ? LIMIT ?)",
           number(worker_cutoff_ms(db, change->now_ms)), number(STEP_JOBS));
    change_flush(change);
    db_execute(db, "DELETE FROM errand_handlers WHERE forgotten"
                   " AND NOT EXISTS (SELECT 1 FROM errand_spans WHERE handler = id)");
    db_execute(db,
               "DELETE FROM errand_counts WHERE handler NOT IN (SELECT id FROM errand_handlers)");
    return false;
}
