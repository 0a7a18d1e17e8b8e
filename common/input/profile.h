/* What a table's rows of data have looked like so far: what each column holds, going by the first
 * rows, and what it adds up to. */
#pragma once

#include "input/cell.h"

/* Beside the sorts: signs of prose, which make a lone cell a note unless its column has them. */
enum {
    SIGN_FIGURES = 1 << 8, /* digits or a colon */
    SIGN_DELIMITER = 1 << 9,
    SIGN_MARK = 1 << 10, /* it starts as a comment or a footnote does */
};

unsigned cell_signs(struct cell cell);

struct column_profile {
    unsigned seen; /* sorts and signs */
    int most_words;
    double sum;
};

struct profile {
    struct column_profile *columns;
    size_t width;
    int64_t rows;
    bool has_blank_rows; /* between those */
    bool has_lone_cells; /* rows with only one cell filled */
};

void profile_learn(struct profile *profile, const struct record *row);
void profile_add_to_sums(struct profile *profile, const struct record *row);

/* Whether the cell is text where its column has held only values, or is of a sort that its column
 * has never held and one just after it always has. */
bool profile_is_surprised(const struct profile *profile, const struct record *row, size_t column);
