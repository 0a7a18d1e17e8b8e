#include "commands/output.h"

#include "operations/values.h"
#include "text/format.h"

#include <stdlib.h>

void print_json(const json_t *value) {
    char *line = value_dump(value);
    puts(line);
    free(line);
}

static char *display_scalar(const json_t *value, size_t limit) {
    if (json_is_string(value))
        return format_safe(json_string_value(value), (gssize)json_string_length(value), limit);
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return g_strdup("-");
}

static char *display_array(const json_t *array, size_t limit) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(array); i++) {
        g_autofree char *item = display_scalar(json_array_get(array, i), limit);
        g_string_append_printf(text, "%s%s", i ? ", " : "", item);
    }
    return g_string_free(text, false);
}

/* A traceback has its cause at the end, and most other errors have it at the start. */
static char *display_both_ends(const char *text, size_t limit) {
    glong excess = g_utf8_strlen(text, -1) - (glong)limit;
    if (excess <= 0)
        return format_safe(text, -1, 0);
    size_t start = limit / 3;
    g_autofree char *head = format_safe(text, -1, start);
    g_autofree char *tail =
        format_safe(g_utf8_offset_to_pointer(text, (glong)start + excess), -1, 0);
    return g_strconcat(head, tail, NULL);
}

char *member_display(const json_t *object, const char *name, size_t limit) {
    const json_t *value = json_object_get(object, name);
    if (json_is_array(value))
        return display_array(value, limit);
    if (g_str_equal(name, "error") && json_is_string(value) && limit > 0)
        return display_both_ends(json_string_value(value), limit);
    if (g_str_has_suffix(name, "_ms"))
        return json_integer_value(value) ? format_duration(json_integer_value(value))
                                         : g_strdup("-");

    g_autofree char *encoding = g_strconcat(name, "_encoding", NULL);
    if (g_strcmp0(member_text(object, encoding), "base64") != 0)
        return display_scalar(value, limit);
    size_t size = 0;
    g_autofree char *bytes = (char *)g_base64_decode(json_string_value(value), &size);
    return format_safe(bytes, (gssize)size, limit);
}

/* In terminal cells. */
static size_t text_width(const char *text) {
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
    }
    return width;
}

static bool any_row_has(const json_t *rows, const char *member) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *value = json_object_get(json_array_get(rows, i), member);
        if (value && !json_is_null(value))
            return true;
    }
    return false;
}

/* lines[0] is the heading. */
static void append_column(GPtrArray *lines, const struct column *column, const json_t *rows) {
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    size_t width = 0;
    for (guint i = 0; i < lines->len; i++) {
        char *cell = i ? member_display(json_array_get(rows, i - 1), column->member, column->limit)
                       : g_strdup(column->title);
        width = MAX(width, text_width(cell));
        g_ptr_array_add(cells, cell);
    }
    for (guint i = 0; i < lines->len; i++) {
        const char *cell = cells->pdata[i];
        int padding = (int)(width - text_width(cell));
        int before = column->numeric ? padding : 0;
        g_string_append_printf(lines->pdata[i], "%*s%s%*s  ", before, "", cell, padding - before,
                               "");
    }
}

void print_table(const struct column *columns, const json_t *rows) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (size_t i = 0; i <= json_array_size(rows); i++)
        g_ptr_array_add(lines, g_string_new(NULL));
    for (const struct column *column = columns; column->title; column++)
        if (!column->optional || any_row_has(rows, column->member))
            append_column(lines, column, rows);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line = g_string_free(lines->pdata[i], false);
        puts(g_strchomp(line));
    }
}
