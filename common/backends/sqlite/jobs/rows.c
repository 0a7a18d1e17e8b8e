#include "backends/sqlite/jobs/rows.h"

#include "backends/sqlite/format/ids.h"
#include "job/backend.h"

#include <pthread.h>

enum { SHARED_VALUES = 8 };

/* For one row or many, and with or without keys: SQLite's time goes by the number of values. */
static char *statements[2][2];

/* OR FAIL spares the statement a journal of its own; an error undoes the whole change anyway. */
static char *build_statement(int rows, bool keyed) {
    GString *sql = g_string_new(
        "INSERT OR FAIL INTO errand_jobs (id, created, due, priority, group_id, traceparent,"
        " tracestate, tag,");
    g_string_append(sql, keyed ? " payload, key, previous, unique_key, twin) VALUES"
                               : " payload) VALUES");
    for (int i = 0; i < rows; i++)
        g_string_append_printf(sql, "%s (?1 + %d, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?%s)", i ? "," : "",
                               i, keyed ? ", ?, ?, ?, ?" : "");
    return g_string_free(sql, false);
}

static void build_statements(void) {
    for (int many = 0; many < 2; many++)
        for (int keyed = 0; keyed < 2; keyed++)
            statements[many][keyed] = build_statement(many ? ROWS_AT_ONCE : 1, keyed);
}

static void insert(struct rows *rows, const struct row *first, size_t count) {
    static pthread_once_t built = PTHREAD_ONCE_INIT;
    pthread_once(&built, build_statements);
    bool keyed = false;
    for (const struct row *row = first; row < first + count; row++)
        keyed |= row->request->key || row->request->unique;

    /* Left to number the rows itself, SQLite appends without searching the tree for each. */
    struct value first_id = number_or_null(first->job == rows->highest + 1 ? 0 : first->job);
    rows->highest = MAX(rows->highest, first->job + (int64_t)count - 1);

    const errand_request *shared = first->request;
    sqlite3_stmt *statement =
        db_query(rows->db, statements[count > 1][keyed], first_id, number(rows->now_ms),
                 number_or_null(first->due_ms), number_or_null(shared->priority),
                 number_or_null(shared->group ? shared->group->id : 0), text(shared->traceparent),
                 text(shared->tracestate), number(rows->tag));
    int index = SHARED_VALUES;
    for (const struct row *row = first; statement && row < first + count; row++) {
        db_bind(statement, ++index, blob(row->request->payload, row->request->size));
        if (keyed) {
            db_bind(statement, ++index, text(row->request->key));
            db_bind(statement, ++index, number_or_null(row->previous));
            db_bind(statement, ++index, text(row->request->unique));
            db_bind(statement, ++index, number_or_null(row->twin));
        }
    }
    db_finish(rows->db, statement);
}

void rows_flush(struct rows *rows) {
    if (rows->count == ROWS_AT_ONCE)
        insert(rows, rows->gathered, rows->count);
    else
        for (size_t i = 0; i < rows->count; i++)
            insert(rows, &rows->gathered[i], 1);
    rows->count = 0;
}

static bool can_follow(const struct row *before, const struct row *row) {
    return row->job == before->job + 1 && row->due_ms == before->due_ms &&
           row->request->priority == before->request->priority &&
           row->request->group == before->request->group &&
           g_strcmp0(row->request->traceparent, before->request->traceparent) == 0 &&
           g_strcmp0(row->request->tracestate, before->request->tracestate) == 0;
}

void rows_init(struct rows *rows, struct db *db, int64_t now_ms) {
    rows->db = db;
    rows->now_ms = now_ms;
    rows->tag = id_draw_tag(db);
    rows->highest = db_execute(db, "SELECT max(id) FROM errand_jobs");
    rows->count = 0;
}

void rows_add(struct rows *rows, struct row row) {
    if (rows->count == ROWS_AT_ONCE ||
        (rows->count > 0 && !can_follow(&rows->gathered[rows->count - 1], &row)))
        rows_flush(rows);
    rows->gathered[rows->count++] = row;
}
