/* Turns text into rows: a payload, and the fields that the options take from it. Input that is
 * clear is read however it is spelt. Where it could mean two things, the reader fails with the
 * cause and the flag that settles it. */
#pragma once

#include "input/options.h"

#include <stddef.h>

/* Valid during the call that is given it. */
struct row {
    const char *payload;
    size_t size;
    const char *fields[FIELD_COUNT]; /* NULL if not asked for */
    int64_t line;                    /* where it starts */
};

struct row_sink {
    errand_status (*take)(const struct row *row, void *context);
    /* Told when a title or an odd row is left out. May be NULL. */
    void (*note)(int64_t line, const char *text, void *context);
    void *context;
    bool only_checks; /* a payload that is sure to be within the limit need not be built */
    bool was_checked; /* the same text has been read to its end, with no failure */
};

struct reader;

/* `options` outlives the reader. The text is UTF-8, unless the format is plain lines. */
struct reader *reader_create(const struct reader_options *options, struct row_sink sink);
void reader_destroy(struct reader *reader);

/* Each returns the sink's failure, or ERRAND_FAILED for a bad row or a doubt. Nothing may follow a
 * failure. */
errand_status reader_feed(struct reader *reader, const char *text, size_t size);
/* No more text for now: it holds back only a row whose meaning depends on what follows. */
errand_status reader_pause(struct reader *reader);
errand_status reader_end(struct reader *reader);

/* Where the row starts that is being read, or that failed. */
int64_t reader_line(const struct reader *reader);
