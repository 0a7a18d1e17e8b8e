#include "backends/sqlite/jobs/rows.h"

#include "backends/sqlite/format/ids.h"
#include "job/backend.h"

#include <pthread.h>

/* SQLite's time goes by the number of values, so a statement names only the columns in use. */
enum { HAS_OPTIONS = 1, HAS_KEYS = 2, HAS_UNIQUE_KEYS = 4, SHAPES = 8 };

/* For one row or many, and for each shape. */
static char *statements[2][SHAPES];

/* OR FAIL spares the statement a journal of its own; an error undoes the whole change anyway. */
static char *build_statement(int rows, unsigned shape) {
    bool options = shape & HAS_OPTIONS, keys = shape & HAS_KEYS, unique = shape & HAS_UNIQUE_KEYS;
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT OR FAIL INTO errand_jobs (id, created, tag%s, payload%s%s) VALUES",
                    options ? ", due, priority, group_id, traceparent, tracestate" : "",
                    keys ? ", key, previous" : "", unique ? ", unique_key, twin" : "");
    for (int i = 0; i < rows; i++)
        g_string_append_printf(sql, "%s (?1 + %d, ?2, ?3%s, ?%s%s)", i ? "," : "", i,
                               options ? ", ?4, ?5, ?6, ?7, ?8" : "", keys ? ", ?, ?" : "",
                               unique ? ", ?, ?" : "");
    return g_string_free(sql, false);
}

static void build_statements(void) {
    for (int many = 0; many < 2; many++)
        for (unsigned shape = 0; shape < SHAPES; shape++)
            statements[many][shape] = build_statement(many ? ROWS_AT_ONCE : 1, shape);
}

static unsigned shape_of(const struct row *first, size_t count) {
    const errand_request *shared = first->request;
    bool has_options = first->due_ms || shared->priority || shared->group || shared->traceparent;
    unsigned shape = has_options ? HAS_OPTIONS : 0;
    for (const struct row *row = first; row < first + count; row++)
        shape |= (row->request->key ? HAS_KEYS : 0) | (row->request->unique ? HAS_UNIQUE_KEYS : 0);
    return shape;
}

/* Returns the index of the last. */
static int bind_options(sqlite3_stmt *statement, int index, const struct row *row) {
    const errand_request *request = row->request;
    db_bind(statement, ++index, number_or_null(row->due_ms));
    db_bind(statement, ++index, number_or_null(request->priority));
    db_bind(statement, ++index, number_or_null(request->group ? request->group->id : 0));
    db_bind(statement, ++index, text(request->traceparent));
    db_bind(statement, ++index, text(request->tracestate));
    return index;
}

static void insert(struct rows *rows, const struct row *first, size_t count) {
    static pthread_once_t built = PTHREAD_ONCE_INIT;
    pthread_once(&built, build_statements);
    unsigned shape = shape_of(first, count);

    /* Left to number the rows itself, SQLite appends without searching the tree for each. */
    struct value first_id = number_or_null(first->job == rows->highest + 1 ? 0 : first->job);
    rows->highest = MAX(rows->highest, first->job + (int64_t)count - 1);

    sqlite3_stmt *statement = db_query(rows->db, statements[count > 1][shape], first_id,
                                       number(rows->now_ms), number(rows->tag));
    if (!statement)
        return;
    int index = shape & HAS_OPTIONS ? bind_options(statement, 3, first) : 3;
    for (const struct row *row = first; row < first + count; row++) {
        db_bind(statement, ++index, blob(row->request->payload, row->request->size));
        if (shape & HAS_KEYS) {
            db_bind(statement, ++index, text(row->request->key));
            db_bind(statement, ++index, number_or_null(row->previous));
        }
        if (shape & HAS_UNIQUE_KEYS) {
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
