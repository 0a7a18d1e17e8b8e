/* JSON that need not keep to lines: an array, whose elements are the rows, or values one after
 * another. It holds one row at a time, so an array may be of any size. The calls are reader.h's. */
#pragma once

#include "input/reader.h"

struct document;

struct document *document_create(const struct reader_options *options, struct row_sink sink,
                                 int64_t first_line);
void document_destroy(struct document *document);

errand_status document_feed(struct document *document, const char *text, size_t size);
errand_status document_end(struct document *document);
int64_t document_line(const struct document *document);
