#include "input/columns.h"

#include "input/lines.h"
#include "text/format.h"
#include "text/parse.h"
#include "text/suggest.h"

#include <inttypes.h>
#include <string.h>

#define HEADER_ADVICE "; if that is not the header, name its line with --header-line"

struct column {
    char *name;       /* NULL if it has none, and must stay empty */
    GString *opening; /* {"name": or ,"name": */
};

struct columns {
    struct column *list;
    size_t count;    /* up to the last one with a name */
    size_t overhead; /* bytes of a row whose cells are all empty */
    int64_t line;
    const char *const *field_names;
    size_t field_columns[FIELD_COUNT]; /* SIZE_MAX if not asked for */

    /* The row being built. */
    size_t cells;
    size_t stray; /* the first cell, from 1, with a value but no name above it */
    bool is_filled, omits_payload;
    GString *json;
    GString *fields[FIELD_COUNT];
};

void columns_destroy(struct columns *columns) {
    if (!columns)
        return;
    for (size_t i = 0; i < columns->count; i++) {
        g_free(columns->list[i].name);
        if (columns->list[i].opening)
            g_string_free(columns->list[i].opening, TRUE);
    }
    for (int i = 0; i < FIELD_COUNT; i++)
        g_string_free(columns->fields[i], TRUE);
    g_string_free(columns->json, TRUE);
    g_free(columns->list);
    g_free(columns);
}

static char **named_columns(const struct columns *columns) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < columns->count; i++)
        if (columns->list[i].name)
            g_strv_builder_add(names, columns->list[i].name);
    return g_strv_builder_end(names);
}

char *columns_describe(const struct columns *columns) {
    g_auto(GStrv) names = named_columns(columns);
    g_autofree char *joined = g_strjoinv(", ", names);
    return format_safe(joined, -1, 200);
}

/* R and pandas write their row numbers in a first column with no name. */
static bool starts_with_index(const GPtrArray *names) {
    for (guint i = 1; i < names->len; i++)
        if (!*(const char *)names->pdata[i])
            return false;
    return !*(const char *)names->pdata[0];
}

static errand_status name_columns(struct columns *columns, const GPtrArray *names) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        if (!*name && !(i == 0 && starts_with_index(names)))
            continue;
        if (!g_hash_table_add(seen, name)) {
            g_autofree char *quoted = format_quoted(name);
            return errand_fail(ERRAND_FAILED, "the header names the column %s twice" HEADER_ADVICE,
                               quoted);
        }
        GString *opening = g_string_new(columns->count == 0 ? "{" : ",");
        format_json_string(opening, name, -1);
        columns->list[i] = (struct column){g_strdup(name), g_string_append_c(opening, ':')};
        columns->count = i + 1;
        columns->overhead += opening->len + strlen("\"\"}");
    }
    return ERRAND_OK;
}

static errand_status find_field(struct columns *columns, enum field field) {
    const char *name = columns->field_names[field];
    columns->field_columns[field] = SIZE_MAX;
    for (size_t i = 0; name && i < columns->count; i++)
        if (g_strcmp0(columns->list[i].name, name) == 0)
            columns->field_columns[field] = i;
    if (!name || columns->field_columns[field] != SIZE_MAX)
        return ERRAND_OK;
    g_auto(GStrv) names = named_columns(columns);
    g_autofree char *quoted = format_quoted(name);
    g_autofree char *all = columns_describe(columns);
    g_autofree char *hint = suggest_hint(name, (const char *const *)names);
    return errand_fail(ERRAND_INVALID, "there is no column %s (the header has %s)%s", quoted, all,
                       hint);
}

errand_status columns_create(const GPtrArray *names, int64_t line,
                             const char *const field_names[FIELD_COUNT], struct columns **out) {
    struct columns *columns = g_new(struct columns, 1);
    *columns = (struct columns){.list = g_new0(struct column, names->len),
                                .line = line,
                                .field_names = field_names,
                                .json = g_string_new(NULL)};
    for (int i = 0; i < FIELD_COUNT; i++)
        columns->fields[i] = g_string_new(NULL);

    errand_status status = name_columns(columns, names);
    if (status == ERRAND_OK && columns->count == 0)
        status = errand_fail(ERRAND_FAILED, "the header is blank" HEADER_ADVICE);
    for (int i = 0; status == ERRAND_OK && i < FIELD_COUNT; i++)
        status = find_field(columns, i);
    if (status == ERRAND_OK)
        *out = columns;
    else
        columns_destroy(columns);
    return status;
}

void columns_omit_payload(struct columns *columns, size_t size) {
    columns->omits_payload = columns->overhead + size * strlen("\\u0001") <= ERRAND_PAYLOAD_MAX;
}

void columns_add_cell(struct columns *columns, const char *text, size_t size) {
    size_t index = columns->cells++;
    if (index == 0)
        columns->json->len = 0;
    columns->is_filled = columns->is_filled || !is_blank(text, size);
    const GString *opening = index < columns->count ? columns->list[index].opening : NULL;
    if (!opening) {
        if (!columns->stray && !is_blank(text, size))
            columns->stray = columns->cells;
        return;
    }
    if (!columns->omits_payload) {
        g_string_append_len(columns->json, opening->str, (gssize)opening->len);
        format_json_string(columns->json, text, (gssize)size);
    }
    for (int i = 0; i < FIELD_COUNT; i++)
        if (index == columns->field_columns[i])
            g_string_append_len(g_string_truncate(columns->fields[i], 0), text, (gssize)size);
}

static errand_status complete_row(struct columns *columns, struct row *row) {
    if (columns->cells < columns->count || columns->stray > columns->count)
        return errand_fail(ERRAND_FAILED,
                           "the row has %zu cell%s, but the header on line %" PRId64 " names %zu%s",
                           columns->cells, columns->cells == 1 ? "" : "s", columns->line,
                           columns->count, columns->stray ? HEADER_ADVICE : "");
    if (columns->stray)
        return errand_fail(ERRAND_FAILED,
                           "column %zu has a value, but no name on line %" PRId64 HEADER_ADVICE,
                           columns->stray, columns->line);
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (columns->field_names[i] && columns->fields[i]->len == 0) {
            g_autofree char *quoted = format_quoted(columns->field_names[i]);
            return errand_fail(ERRAND_FAILED, "the field %s is empty", quoted);
        }
        row->fields[i] = columns->field_names[i] ? columns->fields[i]->str : NULL;
    }
    g_string_append_c(columns->json, '}');
    row->payload = columns->json->str;
    row->size = columns->json->len;
    return ERRAND_OK;
}

errand_status columns_end_row(struct columns *columns, struct row *row) {
    row->payload = NULL;
    errand_status status = columns->is_filled ? complete_row(columns, row) : ERRAND_OK;
    columns->cells = columns->stray = 0;
    columns->is_filled = columns->omits_payload = false;
    return status;
}
