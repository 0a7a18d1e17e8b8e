/* Cuts a stream into lines, however it arrives, in bounded memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Of a line that is over the limit, this much of the end is kept as well. */
enum { LINE_TAIL = 2000 };

struct line_reader {
    /* The line has no line break. One that `is_cut` is its first `limit` bytes and then its last
     * LINE_TAIL. Blank lines are left out. */
    void (*on_line)(struct line_reader *reader, const char *line, size_t size, bool is_cut);
    size_t limit;

    GString *partial; /* or NULL */
    bool is_cut;
};

void line_reader_add(struct line_reader *reader, const char *bytes, size_t size);

/* Gives out a last line that has no line break. The reader can then be used again, or forgotten. */
void line_reader_finish(struct line_reader *reader);
