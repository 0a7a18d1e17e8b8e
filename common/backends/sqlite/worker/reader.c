#include "backends/sqlite/worker/reader.h"

enum { ID, CREATED, TAG, PAYLOAD, HAS_MORE, KEY, PREVIOUS, TWIN, TRACEPARENT, TRACESTATE };

/* When all are read, the unique key takes the place of HAS_MORE. */
enum { UNIQUE = HAS_MORE };

static const char *const statements[] = {
    [READS_PLAIN] = "SELECT id, created, tag, payload, coalesce(key, unique_key, traceparent)"
                    " FROM errand_jobs WHERE id BETWEEN ? AND ?",
    [READS_KEYS] = "SELECT id, created, tag, payload, coalesce(unique_key, traceparent),"
                   " key, previous FROM errand_jobs WHERE id BETWEEN ? AND ?",
    [READS_ALL] = "SELECT id, created, tag, payload, unique_key, key, previous, twin,"
                  " traceparent, tracestate FROM errand_jobs WHERE id BETWEEN ? AND ?",
};

static bool step_to(struct reader *reader, int64_t job, int64_t last) {
    for (;; reader->reads++) {
        if (!reader->row)
            reader->row =
                db_query(reader->db, statements[reader->reads], number(job), number(last));
        if (!db_step(reader->db, reader->row) || sqlite3_column_int64(reader->row, ID) != job)
            return false;
        if (reader->reads == READS_ALL || sqlite3_column_type(reader->row, HAS_MORE) == SQLITE_NULL)
            return true;
        reader_stop(reader);
    }
}

bool reader_read(struct reader *reader, int64_t job, int64_t last, struct candidate *out) {
    if (!step_to(reader, job, last)) {
        db_fail(reader->db, ERRAND_UNAVAILABLE, "the database is damaged: a job is missing");
        return false;
    }
    *out = (struct candidate){.job = job};
    if (reader->reads >= READS_KEYS && (out->key = column_text(reader->row, KEY)))
        out->previous = sqlite3_column_int64(reader->row, PREVIOUS);
    if (reader->reads == READS_ALL && (out->unique = column_text(reader->row, UNIQUE)))
        out->twin = sqlite3_column_int64(reader->row, TWIN);
    return true;
}

void reader_stop(struct reader *reader) {
    sqlite3_reset(reader->row);
    reader->row = NULL;
}

struct submitted reader_submitted(struct reader *reader, const struct candidate *candidate) {
    sqlite3_stmt *row = reader->row;
    struct submitted submitted = {.payload = sqlite3_column_blob(row, PAYLOAD),
                                  .key = candidate->key};
    submitted.size = sqlite3_column_bytes(row, PAYLOAD);
    if (reader->reads == READS_ALL && (submitted.traceparent = column_text(row, TRACEPARENT)))
        submitted.tracestate = column_text(row, TRACESTATE);
    id_write(&reader->ids, &submitted.id,
             (struct job_name){candidate->job, sqlite3_column_int64(row, TAG)});
    return submitted;
}

int64_t reader_created_ms(const struct reader *reader) {
    return sqlite3_column_int64(reader->row, CREATED);
}
