/* A table's first rows, as one delimiter cuts them. */
#pragma once

#include "input/cutter.h"

struct sample {
    char delimiter;
    GPtrArray *rows; /* those that are not blank */
    size_t header;   /* the row that stands where a header would, below any title */
};

/* With `may_have_title` false, the header is the first row. */
struct sample sample_cut(const struct line *lines, size_t count, struct dialect dialect,
                         bool may_have_title);
void sample_finish(struct sample *sample);

static inline const struct record *sample_row(const struct sample *sample, size_t index) {
    return sample->rows->pdata[index];
}

/* How well the delimiter explains the rows. All zero if it does not part the header. */
struct fit {
    int rows;  /* that it parts and that are no wider than the header, less those it leaves whole */
    int exact; /* rows as wide as the header */
    int width;
};

struct fit sample_fit(const struct sample *sample);

/* Above zero if `a` is the better one. */
int fit_compare(struct fit a, struct fit b);
