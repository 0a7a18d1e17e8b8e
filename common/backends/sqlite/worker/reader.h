/* Reads the rows of the jobs that a claim considers. Each column costs time, so it starts with few,
 * and reads more once a job turns out to have them. */
#pragma once

#include "backends/sqlite/format/ids.h"
#include "backends/sqlite/worker/turns.h"

/* The rest starts as zero. */
struct reader {
    struct db *db;
    enum { READS_PLAIN, READS_KEYS, READS_ALL } reads;
    sqlite3_stmt *row;
    struct id_writer ids;
};

/* `job` follows the one before, unless the reader was stopped. It will not be asked beyond `last`.
 * The strings, here and below, last until the next call. */
bool reader_read(struct reader *reader, int64_t job, int64_t last, struct candidate *out);
void reader_stop(struct reader *reader);

/* Of the job that was read last. */
struct submitted reader_submitted(struct reader *reader, const struct candidate *candidate);
int64_t reader_created_ms(const struct reader *reader);
