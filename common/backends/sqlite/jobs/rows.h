/* Writes job rows, many to a statement where they differ only in payload and keys. */
#pragma once

#include "backends/sqlite/file/db.h"

#include <errand/errand.h>

enum { ROWS_AT_ONCE = 50 };

struct row {
    int64_t job, due_ms;
    int64_t previous, twin; /* the latest jobs with its key and with its unique key; or 0 */
    const errand_request *request;
};

struct rows {
    struct db *db;
    int64_t now_ms, tag;
    int64_t highest; /* in the table */
    size_t count;
    struct row gathered[ROWS_AT_ONCE];
};

void rows_init(struct rows *rows, struct db *db, int64_t now_ms);
void rows_add(struct rows *rows, struct row row);
void rows_flush(struct rows *rows);
