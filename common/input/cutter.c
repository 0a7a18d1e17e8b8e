#include "input/cutter.h"

#include <string.h>

#define STRAY_ADVICE "if quotes are plain text in this file, give --quotes none"

static const char *find_or_end(const char *text, const char *end, char wanted) {
    const char *found = text < end ? memchr(text, wanted, end - text) : NULL;
    return found ? found : end;
}

static bool is_escape(const struct cutter *cutter, const char *at, const char *end) {
    if (at + 1 == end)
        return false;
    if (*at == '\\')
        return cutter->dialect.quotes == QUOTES_BACKSLASH && (at[1] == '"' || at[1] == '\\');
    return *at == '"' && at[1] == '"';
}

/* The quote that closes a cell, or `end`. */
static const char *find_closing(const struct cutter *cutter, const char *at, const char *end,
                                bool *has_escapes) {
    for (;; at++) {
        if (cutter->dialect.quotes != QUOTES_BACKSLASH)
            at = find_or_end(at, end, '"');
        if (at == end)
            return end;
        if (is_escape(cutter, at, end)) {
            *has_escapes = true;
            at++;
        } else if (*at == '"') {
            return at;
        }
    }
}

static struct cell unquote(struct cutter *cutter, struct cell inside, struct cell after) {
    char *start = cutter->unquoted + cutter->unquoted_size, *out = start;
    for (const char *at = inside.text, *end = at + inside.size; at < end; at++) {
        at += is_escape(cutter, at, end);
        *out++ = *at;
    }
    out = mempcpy(out, after.text, after.size);
    cutter->unquoted_size += out - start;
    return (struct cell){start, out - start};
}

/* Read leniently, the first would swallow rows, and the second would garble its cell. */
static void note_doubt(struct cutter *cutter, struct cell inside, struct cell after) {
    if (cutter->dialect.quotes != QUOTES_NOT_GIVEN || cell_is_blank(after))
        return;
    if (inside.size > 0 && inside.text[inside.size - 1] == '\\')
        cutter->doubt = "a quoted cell holds \\\"; if that stands for a quote, give --quotes "
                        "backslash, and if the cell ends there, --quotes doubled";
    else if (cell_has_any(inside, "\r\n"))
        cutter->doubt = "a quote that opens here is closed in the middle of a cell on a later "
                        "line; " STRAY_ADVICE ", and if those lines are one row, --quotes doubled";
}

static void add_cell(struct cutter *cutter, struct cell cell) {
    struct record *record = &cutter->record;
    if (record->count == cutter->capacity) {
        cutter->capacity = MAX(2 * cutter->capacity, 16);
        record->cells = g_renew(struct cell, record->cells, cutter->capacity);
    }
    record->cells[record->count++] = cell;
}

static void begin_row(struct cutter *cutter, size_t size) {
    cutter->record.count = cutter->unquoted_size = 0;
    cutter->doubt = NULL;
    if (size > cutter->unquoted_capacity)
        cutter->unquoted = g_realloc(cutter->unquoted, cutter->unquoted_capacity = 2 * size);
}

/* Cuts one row, and returns where it ends: at `end` or at a CR. NULL if a quote is left open. */
static const char *cut(struct cutter *cutter, const char *at, const char *end, bool is_quoted) {
    const struct dialect dialect = cutter->dialect;
    begin_row(cutter, end - at);
    for (const char *row_end = find_or_end(at, end, '\r');; at++, is_quoted = false) {
        while (dialect.is_spaced && !is_quoted && at < end && *at == ' ')
            at++;
        if (!is_quoted && at < end && *at == '"' && dialect.quotes != QUOTES_NONE) {
            is_quoted = true;
            at++;
        }
        struct cell inside = {at, 0};
        bool has_escapes = false;
        if (is_quoted) {
            at = find_closing(cutter, at, end, &has_escapes);
            if (at == end)
                return NULL;
            inside.size = at++ - inside.text;
            row_end = row_end < at ? find_or_end(at, end, '\r') : row_end;
        }
        struct cell rest = {at, find_or_end(at, row_end, dialect.delimiter) - at};
        at += rest.size;
        if (dialect.is_spaced)
            rest = cell_trim(rest);
        if (is_quoted && rest.size > 0)
            note_doubt(cutter, inside, rest);
        bool is_in_place = !has_escapes && rest.size == 0;
        add_cell(cutter, !is_quoted ? rest : is_in_place ? inside : unquote(cutter, inside, rest));
        if (at == row_end)
            return at;
    }
}

static errand_status emit(struct cutter *cutter) {
    if (cutter->doubt)
        return errand_fail(ERRAND_FAILED, "%s", cutter->doubt);
    struct record *record = &cutter->record;
    errand_status status = cutter->take(record, cutter->context);
    record->follows_blank = true;
    for (size_t i = 0; i < record->count && record->follows_blank; i++)
        record->follows_blank = cell_is_blank(record->cells[i]);
    return status;
}

/* Cuts `text`, which ends as `line` does, and keeps what is left open. */
static errand_status cut_all(struct cutter *cutter, const char *text, size_t size,
                             const struct line *line) {
    const char *end = text + size - (line->size - line->content);
    for (const char *at = text;;) {
        const char *stop = cut(cutter, at, end, false);
        if (!stop) {
            cutter->open = g_string_new_len(at, text + size - at);
            return ERRAND_OK;
        }
        cutter->record.size = stop - at;
        errand_status status = emit(cutter);
        if (status != ERRAND_OK || stop == end || (at = stop + 1) == end)
            return status;
        cutter->record.line = line->number;
    }
}

errand_status cutter_feed(struct cutter *cutter, const struct line *line) {
    if (!cutter->open) {
        cutter->record.line = line->number;
        return line->size > ERRAND_PAYLOAD_MAX ? refuse_long_row()
                                               : cut_all(cutter, line->text, line->size, line);
    }
    if (cutter->open->len + line->size > ERRAND_PAYLOAD_MAX)
        return errand_fail(ERRAND_TOO_LARGE,
                           "a quote is not closed within the limit of %d bytes; " STRAY_ADVICE,
                           ERRAND_PAYLOAD_MAX);
    g_string_append_len(cutter->open, line->text, (gssize)line->size);
    /* The row is cut whole only once, at its end; until then each line is tried alone. */
    if (!cut(cutter, line->text, line->text + line->content, true))
        return ERRAND_OK;
    g_autoptr(GString) row = g_steal_pointer(&cutter->open);
    return cut_all(cutter, row->str, row->len, line);
}

errand_status cutter_end(struct cutter *cutter) {
    if (cutter->open)
        return errand_fail(ERRAND_FAILED, "a quote is opened and never closed, so the input may be "
                                          "cut short; " STRAY_ADVICE);
    return ERRAND_OK;
}

bool cutter_is_mid_row(const struct cutter *cutter) {
    return cutter->open != NULL;
}

void cutter_finish(struct cutter *cutter) {
    g_free(cutter->record.cells);
    g_free(cutter->unquoted);
    if (cutter->open)
        g_string_free(cutter->open, TRUE);
}
