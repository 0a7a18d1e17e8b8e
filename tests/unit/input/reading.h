#pragma once

#include "../config/checks.h"
#include "input/reader.h"

static inline errand_status record(const struct row *row, void *out) {
    g_string_append_printf(out, "%d:", (int)row->line);
    if (row->fields[FIELD_KEY])
        g_string_append_printf(out, "<%s>", row->fields[FIELD_KEY]);
    g_string_append_c(g_string_append_len(out, row->payload, (gssize)row->size), ' ');
    return ERRAND_OK;
}

/* "line:<key>payload " for each row, with ' for ", and then "!line: error" if there is one. */
static inline char *transcribe(const struct reader_options *options, const char *text,
                               size_t chunk) {
    GString *out = g_string_new(NULL);
    struct reader *reader = reader_create(options, (struct row_sink){record, .context = out});
    errand_status status = ERRAND_OK;
    for (size_t at = 0, size = strlen(text); status == ERRAND_OK && at < size; at += chunk)
        status = reader_feed(reader, text + at, MIN(chunk, size - at));
    if (status != ERRAND_OK || reader_end(reader) != ERRAND_OK)
        g_string_append_printf(out, "!%d: %s", (int)reader_line(reader), errand_last_error());
    reader_destroy(reader);
    return g_strchomp(g_strdelimit(g_string_free(out, FALSE), "\"", '\''));
}

/* `text` has ' for " too. Of an error, `expected` holds the start. */
static inline void assert_reads(const struct reader_options *options, const char *text,
                                const char *expected) {
    g_autofree char *input = g_strdelimit(g_strdup(text), "'", '"');
    for (size_t chunk = 1; chunk <= 4096; chunk *= 4096) {
        char *rows = transcribe(options, input, chunk);
        if (strchr(expected, '!') && strlen(rows) > strlen(expected))
            rows[strlen(expected)] = '\0';
        assert_made(rows, expected);
    }
}
