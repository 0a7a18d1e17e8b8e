#include "input/lines.h"

#include <string.h>

enum { LINE_BYTES_MAX = ERRAND_PAYLOAD_MAX + sizeof "\r\n" - 1 };

void lines_init(struct lines *lines, errand_status (*take)(const struct line *, void *),
                void *context) {
    *lines = (struct lines){take, context, .number = 1, '\n', g_string_new(NULL)};
}

void lines_finish(struct lines *lines) {
    g_string_free(lines->partial, TRUE);
}

errand_status refuse_long_row(void) {
    return errand_fail(ERRAND_TOO_LARGE, "the row is over the payload limit of %d bytes",
                       ERRAND_PAYLOAD_MAX);
}

static errand_status emit(struct lines *lines, const char *text, size_t size) {
    struct line line = {text, size, size, lines->number};
    line.content -= line.content > 0 && text[line.content - 1] == '\n';
    line.content -= line.content > 0 && text[line.content - 1] == '\r';
    errand_status status = lines->take(&line, lines->context);
    lines->number += status == ERRAND_OK;
    return status;
}

static errand_status split(struct lines *lines, const char *text, size_t size) {
    GString *partial = lines->partial;
    for (const char *end; (end = memchr(text, lines->terminator, size));) {
        size_t length = end + 1 - text;
        if (partial->len > 0)
            g_string_append_len(partial, text, (gssize)length);
        errand_status status =
            partial->len > 0 ? emit(lines, partial->str, partial->len) : emit(lines, text, length);
        if (status != ERRAND_OK)
            return status;
        partial->len = 0;
        text += length;
        size -= length;
    }
    g_string_append_len(partial, text, (gssize)size);
    return ERRAND_OK;
}

/* A first line that never ends means a file from an old Mac, whose lines end with CR alone. */
static errand_status try_carriage_returns(struct lines *lines) {
    if (lines->number > 1 || lines->terminator == '\r')
        return ERRAND_OK;
    g_autoptr(GString) text = lines->partial;
    lines->partial = g_string_new(NULL);
    lines->terminator = '\r';
    return split(lines, text->str, text->len);
}

errand_status lines_feed(struct lines *lines, const char *text, size_t size) {
    errand_status status = split(lines, text, size);
    if (status == ERRAND_OK && lines->partial->len > LINE_BYTES_MAX)
        status = try_carriage_returns(lines);
    return status == ERRAND_OK && lines->partial->len > LINE_BYTES_MAX ? refuse_long_row() : status;
}

errand_status lines_end(struct lines *lines) {
    errand_status status = try_carriage_returns(lines);
    if (status == ERRAND_OK && lines->partial->len > 0)
        status = emit(lines, lines->partial->str, lines->partial->len);
    return status;
}
