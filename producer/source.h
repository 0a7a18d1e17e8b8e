/* A file or a pipe, read as chunks of valid UTF-8. */
#pragma once

#include <errand/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct source;

/* "-" is standard input. `encoding` is an iconv name, NULL for UTF-8, or "binary" for any bytes. */
errand_status source_create(const char *path, const char *encoding, struct source **out);
void source_destroy(struct source *source);

/* Reads once, which blocks until source_fd() is readable. The chunk may be empty, and is valid
 * until the next call. Bad bytes fail the call after the one that gives the text before them. */
errand_status source_read(struct source *source, const char **text, size_t *size);
bool source_has_ended(const struct source *source);

/* What to poll before a read; -1 if the read will not block. */
int source_fd(const struct source *source);

bool source_is_regular(const struct source *source);

/* Before the first read: copies what a pipe gives to a temporary file, so that it can be rewound.
 */
void source_keep(struct source *source);
int64_t source_bytes_read(const struct source *source);

/* Once only. Input that has ended is read again up to where it did; a pipe that has not goes on. */
errand_status source_rewind(struct source *source);

/* From 0 to 1 in a regular file; else negative. */
double source_fraction_read(const struct source *source);
