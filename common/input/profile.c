#include "input/profile.h"

#include <glib.h>
#include <string.h>

enum { LEARNED_ROWS = 50 };

unsigned cell_signs(struct cell cell) {
    bool is_marked = cell.size > 0 &&
                     (strchr("#(*`\x1a", *cell.text) ||
                      (cell.size > 1 && strchr("/-", *cell.text) && cell.text[1] == *cell.text));
    return (cell_has_any(cell, "0123456789:") ? SIGN_FIGURES : 0) |
           (cell_has_any(cell, ";,|\t") ? SIGN_DELIMITER : 0) | (is_marked ? SIGN_MARK : 0);
}

void profile_learn(struct profile *profile, const struct record *row) {
    for (size_t i = 0; i < profile->width && profile->rows < LEARNED_ROWS; i++) {
        struct column_profile *column = &profile->columns[i];
        struct cell cell = cell_trim(record_cell(row, i));
        column->seen |= cell_sort(cell) | cell_signs(cell);
        column->most_words = MAX(column->most_words, cell_count_words(cell));
    }
    profile->has_blank_rows |= row->follows_blank && profile->rows > 0;
    profile->rows++;
}

/* A first column of numbers holds ids, which nobody adds up. */
void profile_add_to_sums(struct profile *profile, const struct record *row) {
    for (size_t i = 1; i < MIN(profile->width, row->count); i++)
        if (profile->columns[i].seen & SORT_NUMBER)
            profile->columns[i].sum += cell_number(row->cells[i]);
}

bool profile_is_surprised(const struct profile *profile, const struct record *row, size_t column) {
    unsigned seen = profile->columns[column].seen;
    enum sort sort = cell_sort(record_cell(row, column));
    if (sort == SORT_TEXT)
        return seen & SORTS_OF_VALUES && !(seen & SORT_TEXT);
    bool belongs_later = false;
    for (size_t later = column + 1; later < MIN(profile->width, column + 4); later++)
        belongs_later |= (profile->columns[later].seen & (SORTS_OF_VALUES | SORT_TEXT)) == sort;
    return belongs_later && seen & (SORTS_OF_VALUES | SORT_TEXT) && !(seen & sort) &&
           !(sort == SORT_CODE && seen & SORT_NUMBER);
}
