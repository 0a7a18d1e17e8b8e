#include "input/columns.h"

#include "input/cutter.h"
#include "text/format.h"
#include "text/suggest.h"

#include <inttypes.h>
#include <string.h>

struct column {
    char *name;       /* NULL if it has none */
    GString *opening; /* {"name": or ,"name": */
};

struct columns {
    const struct reader_options *options;
    int64_t line; /* the header's; 0 if there is none */
    struct column *list;
    size_t count;    /* up to the last one with a name, or all that --columns has */
    size_t overhead; /* bytes of a row whose cells are all empty */
    size_t field_columns[FIELD_COUNT];

    /* The last row. */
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

size_t columns_count(const struct columns *columns) {
    return columns->count;
}

/* Adds how to settle it to the last error. */
static errand_status advise(const struct columns *columns) {
    if (columns->options->columns)
        return errand_fail(ERRAND_FAILED, "%s; correct --columns, or the --delimiter",
                           errand_last_error());
    return errand_fail(ERRAND_FAILED,
                       "%s; to name the columns yourself, give --header-line %" PRId64
                       " --columns A,B,C; if that line is not the header, give the one that is",
                       errand_last_error(), columns->line);
}

/* R and pandas write their row numbers in a first column with no name. */
static bool starts_with_index(const struct record *names) {
    return cell_is_blank(names->cells[0]) && record_count_filled(names) + 1 == names->count &&
           names->count > 1;
}

static errand_status name_columns(const struct record *names, void *context) {
    struct columns *columns = context;
    bool is_given = columns->options->columns, has_index = !is_given && starts_with_index(names);
    if (columns->list)
        return errand_fail(ERRAND_INVALID, "--columns takes one line of names");
    columns->list = g_new0(struct column, names->count);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < names->count; i++) {
        struct cell cell = cell_trim(names->cells[i]);
        if (cell.size == 0 && !(i == 0 && has_index))
            continue;
        char *name = columns->list[i].name = g_strndup(cell.text, cell.size);
        GString *opening = columns->list[i].opening = g_string_new(columns->count == 0 ? "{" : ",");
        format_json_string(opening, name, -1);
        g_string_append_c(opening, ':');
        columns->count = i + 1;
        columns->overhead += opening->len + strlen("\"\"}");
        if (!g_hash_table_add(seen, name)) {
            g_autofree char *quoted = format_quoted(name);
            errand_fail(ERRAND_FAILED, "the header names the column %s twice", quoted);
            return advise(columns);
        }
    }
    if (columns->count == 0) {
        errand_fail(ERRAND_FAILED, "the header is blank");
        return advise(columns);
    }
    if (is_given)
        columns->count = names->count;
    return ERRAND_OK;
}

static errand_status name_as_given(struct columns *columns) {
    const char *text = columns->options->columns;
    struct cutter cutter = {{',', QUOTES_DOUBLED, true}, name_columns, .context = columns};
    errand_status status =
        cutter_feed(&cutter, &(struct line){text, strlen(text), strlen(text), 1});
    if (status == ERRAND_OK && cutter_is_mid_row(&cutter))
        status = errand_fail(ERRAND_INVALID, "--columns has a quote that is not closed");
    cutter_finish(&cutter);
    return status;
}

static errand_status find_field(struct columns *columns, enum field field) {
    const char *name = columns->options->field_names[field];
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
    return errand_fail(ERRAND_INVALID, "there is no column %s%s; the header has %s", quoted, hint,
                       all);
}

errand_status columns_create(const struct record *header, const struct reader_options *options,
                             struct columns **out) {
    struct columns *columns = g_new(struct columns, 1);
    *columns = (struct columns){options, header ? header->line : 0, .json = g_string_new(NULL)};
    for (int i = 0; i < FIELD_COUNT; i++)
        columns->fields[i] = g_string_new(NULL);

    errand_status status =
        header && !options->columns ? name_columns(header, columns) : name_as_given(columns);
    for (int i = 0; status == ERRAND_OK && i < FIELD_COUNT; i++)
        status = find_field(columns, i);
    if (status == ERRAND_OK)
        *out = columns;
    else
        columns_destroy(columns);
    return status;
}

/* A column that --columns leaves unnamed is left out on purpose. Any other would be lost. */
static errand_status check_names(const struct columns *columns, const struct record *record) {
    for (size_t i = columns->options->columns ? columns->count : 0; i < record->count; i++) {
        if ((i < columns->count && columns->list[i].name) || cell_is_blank(record->cells[i]))
            continue;
        if (i < columns->count)
            errand_fail(ERRAND_FAILED, "column %zu has a value, but no name", i + 1);
        else
            errand_fail(ERRAND_FAILED, "the row has %zu cells, but the header names %zu%s",
                        record->count, columns->count,
                        columns->count == 1 ? "; for one column, give --delimiter none" : "");
        return advise(columns);
    }
    return ERRAND_OK;
}

static void build_payload(struct columns *columns, const struct record *record) {
    for (size_t i = 0; i < columns->count; i++) {
        const GString *opening = columns->list[i].opening;
        if (!opening)
            continue;
        struct cell cell = record_cell(record, i);
        g_string_append_len(columns->json, opening->str, (gssize)opening->len);
        format_json_string(columns->json, cell.text, (gssize)cell.size);
    }
    g_string_append_c(columns->json, '}');
}

errand_status columns_make_row(struct columns *columns, const struct record *record,
                               bool only_checks, struct row *row) {
    errand_status status = check_names(columns, record);
    if (status != ERRAND_OK)
        return status;
    columns->json->len = 0;
    if (!only_checks || columns->overhead + record->size * strlen("\\u0001") > ERRAND_PAYLOAD_MAX)
        build_payload(columns, record);
    *row = (struct row){columns->json->str, columns->json->len, .line = record->line};
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (!columns->options->field_names[i])
            continue;
        struct cell cell = record_cell(record, columns->field_columns[i]);
        if (cell.size == 0) {
            g_autofree char *quoted = format_quoted(columns->options->field_names[i]);
            return errand_fail(ERRAND_FAILED, "the field %s is empty", quoted);
        }
        g_string_truncate(columns->fields[i], 0);
        row->fields[i] = g_string_append_len(columns->fields[i], cell.text, (gssize)cell.size)->str;
    }
    return ERRAND_OK;
}
