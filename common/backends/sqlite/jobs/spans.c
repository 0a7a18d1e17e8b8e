#include "backends/sqlite/jobs/spans.h"

#include "backends/sqlite/jobs/groups.h"
#include "job/backend.h"

#include <string.h>

enum { COLUMNS = sizeof(struct span) / sizeof(int64_t) };

static void count(struct change *change, int64_t handler, int64_t state, int64_t jobs) {
    GArray *tallies = change->tallies;
    guint after = tallies->len;
    while (after > 0 && g_array_index(tallies, struct tally, after - 1).handler != handler)
        after--;
    if (after == 0)
        after = g_array_set_size(tallies, tallies->len + 1)->len;
    struct tally *tally = &g_array_index(tallies, struct tally, after - 1);
    tally->handler = handler;
    tally->jobs[state] += jobs;
}

struct span span_as(struct span span, enum span_state state, int64_t rank) {
    span.state = state;
    span.rank = rank;
    return span;
}

struct span span_as_ready(struct span span) {
    span.suspicions = MAX(span.suspicions, 0);
    bool suspect = span.suspicions >= SUSPECT_AFTER_CRASHES;
    return span_as(span, suspect ? SPAN_SUSPECT : SPAN_READY, -span.priority);
}

static bool read_span(struct db *db, sqlite3_stmt *statement, struct span *out) {
    if (!db_step(db, statement))
        return false;
    int64_t columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        columns[i] = sqlite3_column_int64(statement, i);
    sqlite3_reset(statement);
    memcpy(out, columns, sizeof *out);
    if (out->state < 0 || out->state >= SPAN_STATES || out->last < out->first)
        db_check(db, SQLITE_CORRUPT);
    return !db->status;
}

static bool find_up_to(struct db *db, int64_t handler, int64_t job, struct span *out) {
    return read_span(db,
                     db_query(db,
                              "SELECT * FROM errand_spans WHERE handler = ? AND first <= ?"
                              " ORDER BY first DESC LIMIT 1",
                              number(handler), number(job)),
                     out);
}

bool span_find(struct db *db, int64_t handler, int64_t job, struct span *out) {
    return find_up_to(db, handler, job, out) && out->last >= job;
}

bool span_find_from(struct db *db, int64_t handler, int64_t job, struct span *out) {
    return span_find(db, handler, job, out) ||
           read_span(db,
                     db_query(db,
                              "SELECT * FROM errand_spans WHERE handler = ? AND first > ?"
                              " ORDER BY first LIMIT 1",
                              number(handler), number(job)),
                     out);
}

bool span_next(struct db *db, int64_t handler, enum span_state state, int64_t rank, int64_t first,
               int64_t last_rank, struct span *out) {
    sqlite3_stmt *statement =
        db_query(db,
                 "SELECT * FROM errand_spans INDEXED BY errand_spans_by_state"
                 " WHERE handler = ? AND state = ? AND (rank, first) >= (?, ?)"
                 " ORDER BY rank, first LIMIT 1",
                 number(handler), number(state), number(rank), number(first));
    return read_span(db, statement, out) && out->rank <= last_rank;
}

int64_t count_claimed(struct db *db, int64_t worker) {
    return db_run(db,
                  "SELECT sum(last - first + 1) FROM errand_handlers h CROSS JOIN errand_spans"
                  " INDEXED BY errand_spans_by_state ON handler = h.id"
                  " WHERE state BETWEEN ? AND ? AND rank = ?",
                  number(SPAN_RUNNING), number(SPAN_CANCELLING), number(worker));
}

static void insert(struct db *db, const struct span *span) {
    int64_t columns[COLUMNS];
    memcpy(columns, span, sizeof columns);
    sqlite3_stmt *statement = db_prepare(
        db, "INSERT INTO errand_spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", NULL);
    for (int i = 0; i < COLUMNS && statement; i++)
        sqlite3_bind_int64(statement, i + 1, columns[i]);
    db_finish(db, statement);
}

bool span_continues(const struct span *before, const struct span *after) {
    size_t from = offsetof(struct span, state);
    return before->last + 1 == after->first &&
           memcmp((const char *)before + from, (const char *)after + from, sizeof *after - from) ==
               0;
}

static void note_arrival(struct change *change, const struct span *span) {
    count(change, span->handler, span->state, span_length(span));
    change->has_outcomes |= state_is_finished(span->state);
    change->has_work |= span->state == SPAN_CANCELLING ||
                        (span->state < SPAN_RUNNING && span->state != SPAN_BLOCKED);
}

void span_add(struct change *change, const struct span *span) {
    struct span before;
    if (!span->chained && find_up_to(change->db, span->handler, span->first, &before) &&
        span_continues(&before, span))
        db_run(change->db, "UPDATE errand_spans SET last = ? WHERE handler = ? AND first = ?",
               number(span->last), number(span->handler), number(before.first));
    else
        insert(change->db, span);
    note_arrival(change, span);
    groups_count(change, SPAN_STATES, span);
}

void edit_begin(struct edit *edit, struct change *change, const struct span *stored) {
    *edit = (struct edit){.change = change, .rest = *stored};
    change->edits++;
    db_run(change->db, "DELETE FROM errand_spans WHERE handler = ? AND first = ?",
           number(stored->handler), number(stored->first));
}

static void write_part(struct edit *edit, const struct span *part) {
    if (span_continues(&edit->pending, part)) {
        edit->pending.last = part->last;
        return;
    }
    if (edit->pending.handler)
        insert(edit->change->db, &edit->pending);
    edit->pending = *part;
}

/* Leaves the jobs before `job` as they are. */
static void pass_to(struct edit *edit, int64_t job) {
    if (edit->rest.first >= job)
        return;
    struct span unchanged = edit->rest;
    unchanged.last = job - 1;
    write_part(edit, &unchanged);
    edit->rest.first = job;
}

void edit_remove(struct edit *edit, int64_t first, int64_t last) {
    pass_to(edit, first);
    count(edit->change, edit->rest.handler, edit->rest.state, first - last - 1);
    edit->rest.first = last + 1;
}

void edit_set(struct edit *edit, struct span part) {
    edit_remove(edit, part.first, part.last);
    write_part(edit, &part);
    note_arrival(edit->change, &part);
    groups_count(edit->change, edit->rest.state, &part);
    if (state_is_finished(part.state) && !state_is_finished(edit->rest.state)) {
        edit->first_finished = edit->first_finished ? edit->first_finished : part.first;
        edit->last_finished = part.last;
    }
}

static void write_rest(struct edit *edit) {
    pass_to(edit, edit->rest.last + 1);
    if (edit->pending.handler)
        insert(edit->change->db, &edit->pending);
}

void edit_end(struct edit *edit) {
    write_rest(edit);
    if (edit->first_finished)
        spans_unblock(edit->change, edit->rest.handler, edit->first_finished, edit->last_finished);
}

void span_set(struct change *change, const struct span *stored, struct span part) {
    struct edit edit;
    edit_begin(&edit, change, stored);
    edit_set(&edit, part);
    edit_end(&edit);
}

void spans_unblock(struct change *change, int64_t handler, int64_t first, int64_t last) {
    for (struct span span; span_first(change->db, handler, SPAN_BLOCKED, first, last, &span);) {
        struct edit edit;
        edit_begin(&edit, change, &span);
        edit_set(&edit, span_as_ready(span));
        write_rest(&edit);
    }
}
