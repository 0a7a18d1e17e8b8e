#include "input/sample.h"

enum { TITLE_ROWS_MAX = 10 };

static errand_status keep_row(const struct record *record, void *rows) {
    if (record_count_filled(record) > 0)
        g_ptr_array_add(rows, record_copy(record));
    return ERRAND_OK;
}

static size_t commonest_width(const struct sample *sample) {
    size_t width = 0, most = 0;
    for (size_t i = 0; i < sample->rows->len; i++) {
        size_t votes = 0, cells = sample_row(sample, i)->count;
        for (size_t j = 0; j < sample->rows->len; j++)
            votes += sample_row(sample, j)->count == cells;
        if (votes > most || (votes == most && cells > width && (votes > 1 || i == 1))) {
            most = votes;
            width = cells;
        }
    }
    return width;
}

/* Whether the rows before `index` are set out as no part of the table: a title or two, or narrower
 * rows that a blank row sets apart. */
static bool is_under_title(const struct sample *sample, size_t index, size_t widest_above,
                           size_t width) {
    const struct record *row = sample_row(sample, index);
    if (record_count_filled(row) <= widest_above || cell_sort(row->cells[0]) == SORT_NUMBER)
        return false;
    bool is_apart = row->follows_blank && row->count >= width && index + 1 < sample->rows->len &&
                    !sample_row(sample, index + 1)->follows_blank;
    bool is_padded = sample_row(sample, index - 1)->count == row->count;
    return is_apart || (widest_above == 1 && (index <= 2 || is_padded || row->follows_blank));
}

static size_t find_header(const struct sample *sample) {
    const struct record *first = sample_row(sample, 0);
    size_t header = 0, widest_above = record_count_filled(first), width = commonest_width(sample);
    bool has_index_column = first->cells[0].size == 0 && widest_above + 1 == width;
    if (width == 1 || has_index_column)
        return 0;
    for (size_t i = 1; i < MIN(sample->rows->len, TITLE_ROWS_MAX); i++) {
        if (is_under_title(sample, i, widest_above, width))
            header = i;
        widest_above = MAX(widest_above, record_count_filled(sample_row(sample, i)));
    }
    return header;
}

struct sample sample_cut(const struct line *lines, size_t count, struct dialect dialect,
                         bool may_have_title) {
    struct sample sample = {dialect.delimiter, .rows = g_ptr_array_new_with_free_func(g_free)};
    /* Doubts about quotes wait for the real reading, with the right delimiter. */
    if (dialect.quotes == QUOTES_NOT_GIVEN)
        dialect.quotes = QUOTES_DOUBLED;
    struct cutter cutter = {dialect, keep_row, .context = sample.rows};
    for (size_t i = 0; i < count && cutter_feed(&cutter, &lines[i]) == ERRAND_OK;)
        i++;
    cutter_finish(&cutter);
    if (may_have_title && sample.rows->len > 0)
        sample.header = find_header(&sample);
    return sample;
}

void sample_finish(struct sample *sample) {
    g_ptr_array_unref(sample->rows);
}

struct fit sample_fit(const struct sample *sample) {
    size_t width = sample->rows->len > 0 ? sample_row(sample, sample->header)->count : 0;
    struct fit fit = {.width = (int)width};
    for (size_t i = sample->header; i < sample->rows->len; i++) {
        size_t cells = sample_row(sample, i)->count;
        fit.rows += cells == 1 ? -1 : cells <= width;
        fit.exact += cells == width;
    }
    if (sample->header == 0)
        fit.rows = MAX(fit.rows, 1);
    return width > 1 && fit.rows > 0 ? fit : (struct fit){0};
}

int fit_compare(struct fit a, struct fit b) {
    return a.rows != b.rows     ? a.rows - b.rows
           : a.exact != b.exact ? a.exact - b.exact
                                : a.width - b.width;
}
