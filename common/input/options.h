/* How to read a file of jobs, as the producer's flags or a batch's parameters say it. Whatever is
 * not given is worked out from the text, and refused if that leaves a doubt. */
#pragma once

#include <errand/status.h>

#include <stdbool.h>
#include <stdint.h>

enum format {
    FORMAT_LINES,
    FORMAT_JSONL,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_TSV,
};

enum field { FIELD_KEY, FIELD_UNIQUE, FIELD_COUNT };

/* How a quoted cell holds a quote. */
enum quotes { QUOTES_NOT_GIVEN, QUOTES_DOUBLED, QUOTES_BACKSLASH, QUOTES_NONE };

/* What becomes of a table's rows that do not look like its data. */
enum odd_rows_policy { ODD_ROWS_REFUSED, ODD_ROWS_KEPT, ODD_ROWS_SKIPPED };

enum {
    HEADER_LINE_NONE = -1,
    DELIMITER_NONE = '\n', /* one column, as no line holds this */
};

/* Start from zero. It points into the texts that it was given. */
struct reader_options {
    enum format format;
    bool is_format_given;
    const char *field_names[FIELD_COUNT]; /* members or columns; each may be NULL */
    const char *rows_in;                  /* the member of a JSON object that lists the jobs */

    char delimiter;      /* 0: find it */
    int64_t header_line; /* 0: find it */
    const char *columns; /* names joined by commas, in place of the header's; or NULL */
    enum quotes quotes;
    enum odd_rows_policy odd_rows;
};

#define READER_OPTIONS                                                                             \
    "format", "key-field", "unique-field", "rows-in", "delimiter", "header-line", "columns",       \
        "quotes", "odd-rows"

/* `name` is one of READER_OPTIONS. A failure's message starts with it. */
errand_status reader_options_set(struct reader_options *options, const char *name,
                                 const char *text);

/* Once all are set. `usual` is the format that the file's name or media type suggests. */
errand_status reader_options_complete(struct reader_options *options, enum format usual);

enum format format_of_path(const char *path);

static inline bool format_is_table(enum format format) {
    return format == FORMAT_CSV || format == FORMAT_TSV;
}
