#include "handlers/lines.h"

#include <string.h>

static void give(struct line_reader *reader, const char *line, size_t size, bool is_cut) {
    if (size > 0 && line[size - 1] == '\r' && !is_cut)
        size--;
    if (size > 0)
        reader->on_line(reader, line, size, is_cut);
}

static void keep(struct line_reader *reader, const char *bytes, size_t size) {
    if (!reader->partial)
        reader->partial = g_string_new(NULL);
    GString *partial = g_string_append_len(reader->partial, bytes, (gssize)size);
    if (partial->len <= reader->limit + LINE_TAIL)
        return;
    g_string_erase(partial, (gssize)reader->limit,
                   (gssize)(partial->len - reader->limit - LINE_TAIL));
    reader->is_cut = true;
}

void line_reader_finish(struct line_reader *reader) {
    g_autoptr(GString) line = g_steal_pointer(&reader->partial);
    if (line)
        give(reader, line->str, line->len, reader->is_cut);
    reader->is_cut = false;
}

void line_reader_add(struct line_reader *reader, const char *bytes, size_t size) {
    const char *end = bytes + size;
    for (const char *newline; (newline = memchr(bytes, '\n', end - bytes)); bytes = newline + 1) {
        if (reader->partial) {
            keep(reader, bytes, newline - bytes);
            line_reader_finish(reader);
        } else {
            give(reader, bytes, newline - bytes, false);
        }
    }
    if (bytes < end)
        keep(reader, bytes, end - bytes);
}
