#include "input/table.h"

#include "input/columns.h"
#include "input/layout.h"
#include "input/odd_rows.h"

#include <string.h>

/* The layout is found from this much. */
enum {
    SAMPLE_LINES = 50,
    SAMPLE_BYTES = 2 * ERRAND_PAYLOAD_MAX,
};

struct table {
    const struct reader_options *options;
    struct row_sink sink;

    struct line sample[SAMPLE_LINES]; /* copies, held until there is a layout */
    size_t sample_count, sample_bytes;
    bool has_layout;
    struct layout layout;

    struct cutter cutter;
    struct columns *columns; /* NULL until the header has been read */
    struct odd_rows *odd;    /* NULL if there is no need to look for them */
    struct record *held;     /* a row that is odd if it is the last; or NULL */
    const char *held_as;
    int64_t failed_line; /* if that is not the cutter's */
};

struct table *table_create(const struct reader_options *options, struct row_sink sink) {
    struct table *table = g_new0(struct table, 1);
    table->options = options;
    table->sink = sink;
    return table;
}

void table_destroy(struct table *table) {
    if (!table)
        return;
    for (size_t i = 0; i < table->sample_count; i++)
        g_free((char *)table->sample[i].text);
    cutter_finish(&table->cutter);
    columns_destroy(table->columns);
    odd_rows_destroy(table->odd);
    g_free(table->held);
    g_free(table);
}

static void tell(const struct table *table, int64_t line, const char *text) {
    if (table->sink.note)
        table->sink.note(line, text, table->sink.context);
}

/* `header` is NULL if the table has none. */
static errand_status take_header(struct table *table, const struct record *header) {
    errand_status status = columns_create(header, table->options, &table->columns);
    if (status != ERRAND_OK)
        return status;
    enum odd_rows_policy policy = table->options->odd_rows;
    if (policy == ODD_ROWS_SKIPPED || (policy == ODD_ROWS_REFUSED && !table->sink.was_checked))
        table->odd = odd_rows_create(columns_count(table->columns), header);
    if (table->layout.is_titled) {
        g_autofree char *names = columns_describe(table->columns);
        g_autofree char *text =
            g_strdup_printf("this is the header (%s); the lines above are left out", names);
        tell(table, table->layout.first_line, text);
    }
    return ERRAND_OK;
}

/* `odd_as` is what the row looks like, if that is not data. */
static errand_status settle(struct table *table, const struct record *record, const char *odd_as) {
    errand_status status = ERRAND_OK;
    if (!odd_as) {
        struct row row;
        status = columns_make_row(table->columns, record, table->sink.only_checks, &row);
        if (status == ERRAND_OK)
            status = table->sink.take(&row, table->sink.context);
    } else if (table->options->odd_rows == ODD_ROWS_SKIPPED) {
        g_autofree char *text = g_strdup_printf("left out, as it looks like %s", odd_as);
        tell(table, record->line, text);
    } else {
        status = errand_fail(ERRAND_FAILED,
                             "this row looks like %s; give --odd-rows skip to leave such "
                             "rows out, or --odd-rows keep to submit them",
                             odd_as);
    }
    if (status != ERRAND_OK)
        table->failed_line = record->line;
    return status;
}

static errand_status release_held(struct table *table, bool is_odd) {
    g_autofree struct record *held = g_steal_pointer(&table->held);
    return held ? settle(table, held, is_odd ? table->held_as : NULL) : ERRAND_OK;
}

static errand_status take_record(const struct record *record, void *context) {
    struct table *table = context;
    if (!table->columns)
        return take_header(table, record);
    if (cell_is_blank(record->cells[0]) && record_count_filled(record) == 0)
        return ERRAND_OK;
    struct oddity oddity = {0};
    if (table->odd && record->line == table->layout.second_header_line)
        oddity.what = "units or a second header (--header-line names the real one)";
    else if (table->odd)
        oddity = odd_rows_judge(table->odd, record);
    errand_status status = release_held(table, oddity.what != NULL);
    if (status != ERRAND_OK || !oddity.what || !oddity.only_if_last)
        return status == ERRAND_OK ? settle(table, record, oddity.what) : status;
    table->held = record_copy(record);
    table->held_as = oddity.what;
    return ERRAND_OK;
}

static errand_status cut_line(struct table *table, const struct line *line) {
    return line->number < table->layout.first_line ? ERRAND_OK : cutter_feed(&table->cutter, line);
}

/* With `needs_row`, it waits for more lines until a row has been seen that fits the header. */
static errand_status find_layout(struct table *table, bool needs_row) {
    const struct reader_options *options = table->options;
    if (table->has_layout || table->sample_count == 0)
        return ERRAND_OK;
    errand_status status = layout_find(table->sample, table->sample_count, options, &table->layout);
    if (needs_row && !table->layout.is_settled)
        return ERRAND_OK;
    table->has_layout = true;
    table->cutter = (struct cutter){table->layout.dialect, take_record, table,
                                    .record.line = table->layout.first_line};
    if (status == ERRAND_OK && options->columns && options->header_line <= 0)
        status = take_header(table, NULL);
    for (size_t i = 0; status == ERRAND_OK && i < table->sample_count; i++)
        status = cut_line(table, &table->sample[i]);
    return status;
}

static errand_status note_failure(struct table *table, errand_status status) {
    if (status != ERRAND_OK && !table->failed_line)
        table->failed_line = table->cutter.record.line;
    return status;
}

errand_status table_take(struct table *table, const struct line *line) {
    if (table->has_layout)
        return note_failure(table, cut_line(table, line));
    int64_t header_line = table->options->header_line;
    bool is_leading = table->sample_count == 0 && header_line <= 0 &&
                      cell_has_only((struct cell){line->text, line->content}, " \t\r,;|\"");
    if (is_leading || line->number < header_line)
        return ERRAND_OK;

    struct line *copy = &table->sample[table->sample_count++];
    *copy = *line;
    copy->text = g_memdup2(line->text, line->size);
    table->sample_bytes += line->size;
    if (table->sample_count < SAMPLE_LINES && table->sample_bytes < SAMPLE_BYTES)
        return ERRAND_OK;
    return note_failure(table, find_layout(table, false));
}

errand_status table_pause(struct table *table) {
    return note_failure(table, find_layout(table, true));
}

errand_status table_end(struct table *table) {
    errand_status status = find_layout(table, false);
    if (status == ERRAND_OK)
        status = cutter_end(&table->cutter);
    if (status == ERRAND_OK)
        status = release_held(table, true);
    if (status == ERRAND_OK && !table->columns && table->options->header_line > 0)
        return errand_fail(ERRAND_INVALID, "the input ends before the --header-line");
    return note_failure(table, status);
}

int64_t table_line(const struct table *table) {
    if (table->failed_line)
        return table->failed_line;
    return cutter_is_mid_row(&table->cutter) ? table->cutter.record.line : 0;
}
