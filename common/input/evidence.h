/* Whether a row holds the names of its columns or values of them. A header differs from what is
 * below it: a word above numbers, say. A row of data resembles the rows that follow. */
#pragma once

#include "input/sample.h"

struct evidence {
    int names;        /* cells that look like names */
    int above_values; /* of those, the words with only numbers, dates or addresses below */
    int values;       /* cells that look like values */
    bool has_sure_value;
    struct cell value; /* the first such cell */
};

/* For the sample's row `index`, against the rows below it. */
struct evidence evidence_gather(const struct sample *sample, size_t index);

bool evidence_says_data(struct evidence evidence);

/* "id", "name", "email" and the like, also as the last word of a longer name. */
bool is_usual_column_name(struct cell cell);
