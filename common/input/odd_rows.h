/* Notices rows that a report puts among its data: totals, notes, rules and repeated headers. */
#pragma once

#include "input/cell.h"

struct odd_rows;

/* `header` may be NULL. */
struct odd_rows *odd_rows_create(size_t width, const struct record *header);
void odd_rows_destroy(struct odd_rows *odd);

struct oddity {
    const char *what;  /* "a total", to follow "this row looks like"; NULL for a row of data */
    bool only_if_last; /* if data follows, it is data too */
};

/* For each row that is not blank, in order. */
struct oddity odd_rows_judge(struct odd_rows *odd, const struct record *row);
