/* Cuts chunks of text into numbered lines. */
#pragma once

#include <errand/job.h>

#include <glib.h>

struct line {
    const char *text;
    size_t size;    /* with its line end, if it has one */
    size_t content; /* without */
    int64_t number; /* from 1 */
};

struct lines {
    errand_status (*take)(const struct line *line, void *context);
    void *context;
    int64_t number; /* of the line being read */
    char terminator;
    GString *partial;
};

void lines_init(struct lines *lines, errand_status (*take)(const struct line *, void *),
                void *context);
void lines_finish(struct lines *lines);

errand_status lines_feed(struct lines *lines, const char *text, size_t size);
errand_status lines_end(struct lines *lines);

/* ERRAND_TOO_LARGE, for a line or a row that cannot be a payload. */
errand_status refuse_long_row(void);
