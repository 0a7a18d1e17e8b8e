/* A table's header, and a row under it as a JSON object. */
#pragma once

#include "input/cell.h"
#include "input/reader.h"

struct columns;

/* The names are those of the options, or else the header's. `options` outlives the columns. */
errand_status columns_create(const struct record *header, const struct reader_options *options,
                             struct columns **out);
void columns_destroy(struct columns *columns);

size_t columns_count(const struct columns *columns);

/* The names, for a message; free it. */
char *columns_describe(const struct columns *columns);

/* The row is valid until the next call. Cells that are left off its end are empty. With
 * `only_checks`, a payload that cannot be too large is not built. */
errand_status columns_make_row(struct columns *columns, const struct record *record,
                               bool only_checks, struct row *row);
