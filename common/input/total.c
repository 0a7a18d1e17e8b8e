#include "input/total.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum label { LABEL_NONE, LABEL_IN_PART, LABEL_WHOLE };

static bool is_sum_word(const char *start, const char *end) {
    static const char *const words[] = {
        "total",  "totals", "subtotal", "sub-total", "grand total", "sum",  "average", "summe",
        "gesamt", "totale", "totaal",   "합계",      "총계",        "소계", "총합",    "평균",
        "合計",   "小計",   "合计",     "总计",      "Итого",       NULL};
    return cell_is_among((struct cell){start, end - start}, words);
}

static enum label read_label(struct cell cell) {
    while (cell.size > 0 && (cell.text[cell.size - 1] == ':' || cell.text[cell.size - 1] == ' '))
        cell.size--;
    const char *end = cell.text + cell.size, *space = memchr(cell.text, ' ', cell.size);
    if (is_sum_word(cell.text, end))
        return LABEL_WHOLE;
    if (!space)
        return LABEL_NONE;
    const char *last = (const char *)memrchr(cell.text, ' ', cell.size) + 1;
    return is_sum_word(cell.text, space - (space[-1] == ':')) || is_sum_word(last, end)
               ? LABEL_IN_PART
               : LABEL_NONE;
}

/* A blank in a column that has had none. */
static bool has_gap(const struct profile *profile, const struct record *row) {
    for (size_t i = 0; i < profile->width; i++)
        if (!(profile->columns[i].seen & SORT_MISSING) && cell_is_blank(record_cell(row, i)))
            return true;
    return false;
}

/* What follows a row's first filled cell. */
struct figures {
    bool has_text, has_sum;
};

static struct figures read_figures(const struct profile *profile, const struct record *row,
                                   size_t first) {
    struct figures figures = {0};
    for (size_t i = 0; i < profile->width; i++) {
        struct cell cell = cell_trim(record_cell(row, i));
        const struct column_profile *column = &profile->columns[i];
        if (cell.size == 0)
            continue;
        figures.has_text |= i > first && !cell_has_any(cell, "0123456789");
        figures.has_sum |= column->seen & SORT_NUMBER && profile->rows > 1 && column->sum != 0 &&
                           fabs(cell_number(cell) - column->sum) < 0.005 + fabs(column->sum) * 1e-9;
    }
    return figures;
}

struct oddity total_judge(const struct profile *profile, const struct record *row, size_t first,
                          bool is_full) {
    struct cell cell = cell_trim(row->cells[first]);
    enum label label = g_ascii_isdigit(*cell.text) ? LABEL_NONE : read_label(cell);
    bool may_be_stranger =
        !g_ascii_isdigit(*cell.text) && !(profile->columns[first].seen & SORT_TEXT);
    if (profile->rows == 0 ||
        (label == LABEL_NONE && !may_be_stranger && (is_full || !has_gap(profile, row))))
        return (struct oddity){0};
    struct figures figures = read_figures(profile, row, first);
    bool is_stranger = profile_is_surprised(profile, row, first) && cell_sort(cell) == SORT_TEXT;
    bool is_sure = (label == LABEL_WHOLE && has_gap(profile, row) && !figures.has_text) ||
                   (label != LABEL_NONE) + is_stranger + figures.has_sum > 1;
    /* Total is a company too, and any number may happen to be a sum. */
    bool is_likely = label == LABEL_WHOLE
                         ? !figures.has_text
                         : has_gap(profile, row) && figures.has_sum && !figures.has_text &&
                               (first > 0 || cell_sort(cell) == SORT_TEXT);
    return (struct oddity){is_sure || is_likely ? "a total" : NULL, !is_sure};
}
