/* CSV and TSV: the calls of reader.h, fed with lines. */
#pragma once

#include "input/lines.h"
#include "input/reader.h"

struct table;

struct table *table_create(const struct reader_options *options, struct row_sink sink);
void table_destroy(struct table *table);

errand_status table_take(struct table *table, const struct line *line);
errand_status table_pause(struct table *table);
errand_status table_end(struct table *table);

/* Where the unfinished or failed row starts; 0 between rows. */
int64_t table_line(const struct table *table);
