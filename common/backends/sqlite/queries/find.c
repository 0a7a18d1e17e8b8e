/* Lists jobs. They are copied out in small helpings and visited between transactions, so a slow
 * reader of the output never holds up the log's checkpoints. */
#include "backends/sqlite/format/ids.h"
#include "backends/sqlite/jobs/chains.h"
#include "backends/sqlite/queries/health.h"
#include "backends/sqlite/queries/walk.h"
#include "job/clock.h"
#include "job/listing.h"

#include <string.h>

enum { HELPING_JOBS = 200, HELPING_BYTES = 2 << 20, HELPING_STEPS = 500, SEARCH_MS = 100 };

struct helping {
    struct store *store;
    struct db *db;
    struct walk walk;
    GArray *jobs;     /* errand_job_info */
    GPtrArray *owned; /* what they point to */
    size_t bytes;
};

static void *own(struct helping *helping, void *memory) {
    g_ptr_array_add(helping->owned, memory);
    return memory;
}

static const char *copy_text(struct helping *helping, sqlite3_stmt *row, int column) {
    return own(helping, g_strdup(column_text(row, column)));
}

static const char *copy_blob(struct helping *helping, sqlite3_stmt *row, int column, size_t *size) {
    const void *bytes = sqlite3_column_blob(row, column);
    helping->bytes += *size = sqlite3_column_bytes(row, column);
    return bytes ? own(helping, g_memdup2(bytes, *size)) : NULL;
}

static void add_history(struct helping *helping, const struct span *span, int64_t job,
                        errand_job_info *info) {
    GArray *history = g_array_new(false, false, sizeof(errand_attempt));
    sqlite3_stmt *row = db_query(
        helping->db,
        "SELECT * FROM (SELECT attempt, started, finished, worker, error, true FROM errand_failures"
        " WHERE handler = ? AND job = ? ORDER BY id)"
        " UNION ALL SELECT ?, ?, ?, (SELECT name FROM errand_workers WHERE id = ?), NULL, false"
        " WHERE ?",
        number(span->handler), number(job), number(span->attempts), number(span->started_ms),
        number(span->rank), number(span->worker), number(span->state == SPAN_DONE));
    while (db_step(helping->db, row)) {
        errand_attempt attempt = {sqlite3_column_int(row, 0), sqlite3_column_int64(row, 1),
                                  sqlite3_column_int64(row, 2), copy_text(helping, row, 3),
                                  copy_text(helping, row, 4)};
        if (!attempt.error && sqlite3_column_int(row, 5) && history->len > 0) /* see failures.c */
            attempt.error = g_array_index(history, errand_attempt, history->len - 1).error;
        g_array_append_val(history, attempt);
    }
    info->history_count = history->len;
    info->history = own(helping, g_array_free(history, false));
}

static char *explain(struct helping *helping, const struct span *span, int64_t previous,
                     int64_t twin, const errand_job_info *info) {
    struct db *db = helping->db;
    struct obstacles obstacles = {.until_ms = span->rank, .suspect = span->state == SPAN_SUSPECT};
    if (info->handler && !state_is_finished(span->state))
        obstacles.down = own(helping, trouble_of(helping->store, db, span->handler).down);
    if (info->handler && info->state == ERRAND_STATE_READY) {
        obstacles.paused =
            db_run(db, "SELECT paused FROM errand_handlers WHERE id = ?", number(span->handler));
        obstacles.no_worker = count_workers(helping->store, db, info->handler) == 0;
        struct chain_search search = {db, span->handler, .until_ms = INT64_MAX};
        int64_t blocker = chain_find_unfinished(&search, LINK_KEY, previous);
        blocker = blocker ? blocker : chain_find_unfinished(&search, LINK_TWIN, twin);
        if (blocker)
            id_look_up(db, blocker, &obstacles.blocker);
    }
    return explain_wait(helping->store->base.settings, info, &obstacles);
}

enum {
    ID,
    CREATED,
    KEY,
    PREVIOUS,
    TRACE,
    PAYLOAD,
    HANDLER,
    QUEUE,
    ERROR,
    RESULT,
    IS_DROPPED,
    PERCENT,
    NOTE,
    TRACESTATE,
    TAG,
    TWIN,
};

static void add_job(struct helping *helping, const struct span *span, sqlite3_stmt *row) {
    int64_t job = sqlite3_column_int64(row, ID);
    errand_id *id = own(helping, g_new(errand_id, 1));
    id_format(id, (struct job_name){job, sqlite3_column_int64(row, TAG)});
    bool has_progress = sqlite3_column_type(row, PERCENT) != SQLITE_NULL;
    errand_job_info info = {
        .id = id->text,
        .handler = copy_text(helping, row, HANDLER),
        .queue = copy_text(helping, row, QUEUE),
        .state = public_state(span, helping->walk.now_ms),
        .attempts = (int)span->attempts,
        .priority = (int)span->priority,
        .progress = has_progress ? sqlite3_column_int(row, PERCENT) : ERRAND_COUNT_UNKNOWN,
        .progress_note = copy_text(helping, row, NOTE),
        .key = copy_text(helping, row, KEY),
        .traceparent = copy_text(helping, row, TRACE),
        .tracestate = copy_text(helping, row, TRACESTATE),
        .error = span->state == SPAN_DONE ? NULL : copy_text(helping, row, ERROR),
        .result_is_dropped = sqlite3_column_int(row, IS_DROPPED),
        .created_ms = sqlite3_column_int64(row, CREATED),
        .finished_ms = state_is_finished(span->state) ? span->rank : 0,
    };
    info.due_ms = span->due_ms ? span->due_ms : info.created_ms;
    const char *payload = copy_blob(helping, row, PAYLOAD, &info.size);
    info.payload = payload ? payload : "";
    info.result = copy_blob(helping, row, RESULT, &info.result_size);
    if (helping->walk.filter->details) {
        add_history(helping, span, job, &info);
        int64_t previous = sqlite3_column_int64(row, PREVIOUS);
        info.waiting_for =
            own(helping, explain(helping, span, previous, sqlite3_column_int64(row, TWIN), &info));
    }
    g_array_append_val(helping->jobs, info);
}

static void add_jobs(struct helping *helping, const struct span *part) {
    sqlite3_stmt *row =
        db_query(helping->db,
                 "SELECT j.id, created, key, previous, traceparent, payload, h.name, q.name,"
                 " (SELECT error FROM errand_failures f WHERE handler = ?1 AND job = j.id"
                 "  AND error NOT NULL ORDER BY f.id DESC LIMIT 1), result, r.job AND result IS "
                 "NULL, percent, note,"
                 " tracestate, tag, twin"
                 " FROM errand_handlers h CROSS JOIN errand_queues q CROSS JOIN errand_jobs j"
                 " LEFT JOIN errand_results r ON r.handler = ?1 AND r.job = j.id"
                 " LEFT JOIN errand_progress p ON p.handler = ?1 AND p.job = j.id"
                 " WHERE h.id = ?1 AND q.id = h.queue AND j.id BETWEEN ?2 AND ?3",
                 number(part->handler), number(part->first), number(part->last));
    while (db_step(helping->db, row))
        add_job(helping, part, row);
}

static errand_status fill(struct helping *helping, size_t most, int64_t until_ms) {
    enum { STEP_JOBS = 8 }; /* few, since each may be a megabyte */
    errand_status status = store_begin_read(helping->store, &helping->db);
    if (status)
        return status;
    GArray *jobs = helping->jobs;
    for (int i = 0; i < HELPING_STEPS && !helping->walk.ended && jobs->len < most &&
                    helping->bytes < HELPING_BYTES && (i < 2 || clock_steady_ms() < until_ms);
         i++) {
        struct span stored, part;
        if (walk_step(&helping->walk, helping->db, MIN(most - jobs->len, STEP_JOBS), &stored,
                      &part))
            add_jobs(helping, &part);
    }
    return store_end_read(helping->store);
}

errand_status sqlite_find(struct backend *backend, const errand_filter *filter,
                          errand_job_visitor visit, void *context, errand_page *page) {
    int64_t cursor[PLACE_NUMBERS] = {0};
    errand_status status = cursor_parse(filter->after, cursor, PLACE_NUMBERS);
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(errand_job_info));
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    struct helping helping = {.store = (struct store *)backend,
                              .walk = {.filter = filter, .now_ms = backend->settings->now_ms()},
                              .jobs = jobs,
                              .owned = owned};
    memcpy(&helping.walk.place, cursor, sizeof cursor);

    bool is_search = filter->contains || (filter->limit && (filter->error || filter->since_ms));
    int64_t until_ms = is_search ? clock_steady_ms() + SEARCH_MS : INT64_MAX;
    size_t wanted = filter->limit ? filter->limit : SIZE_MAX;
    while (!status && !helping.walk.ended && wanted > 0) {
        status = fill(&helping, MIN(wanted, HELPING_JOBS), until_ms);
        for (guint i = 0; !status && i < jobs->len; i++)
            visit(&g_array_index(jobs, errand_job_info, i), context);
        wanted -= jobs->len;
        g_array_set_size(jobs, 0);
        g_ptr_array_set_size(owned, 0);
        helping.bytes = 0;
        if (clock_steady_ms() >= until_ms)
            break;
    }
    page->examined = helping.walk.examined;
    if (!helping.walk.ended)
        cursor_format(page, memcpy(cursor, &helping.walk.place, sizeof cursor), PLACE_NUMBERS);
    return status;
}
