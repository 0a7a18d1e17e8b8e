/* A table's cells, and what sort of thing each seems to hold. The sort is only ever used to notice
 * a doubt: a cell always reaches its job as text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cell {
    const char *text; /* no NUL follows it */
    size_t size;
};

/* A row as it was cut. */
struct record {
    struct cell *cells;
    size_t count;
    int64_t line;       /* where it starts */
    size_t size;        /* of its text */
    bool follows_blank; /* the row before it was blank */
};

/* One allocation, with the cells' text; free it. */
struct record *record_copy(const struct record *record);

/* An empty cell past the row's end. */
struct cell record_cell(const struct record *record, size_t column);
size_t record_count_filled(const struct record *record);

/* Whether the two have the same cells, spaces aside. */
bool records_match(const struct record *a, const struct record *b);

/* Bits, so that a column's sorts make a set. */
enum sort {
    SORT_MISSING = 1 << 0, /* blank, or "n/a" and the like */
    SORT_TEXT = 1 << 1,
    SORT_NUMBER = 1 << 2,  /* also with a currency or a percent sign */
    SORT_CODE = 1 << 3,    /* mostly digits: a date, a time, a telephone number */
    SORT_ADDRESS = 1 << 4, /* an e-mail address, a URL or a UUID */
    SORT_TRUTH = 1 << 5,
    SORTS_OF_VALUES = SORT_NUMBER | SORT_CODE | SORT_ADDRESS | SORT_TRUTH,
};

enum sort cell_sort(struct cell cell);

struct cell cell_trim(struct cell cell);
bool cell_has_any(struct cell cell, const char *characters);
bool cell_has_only(struct cell cell, const char *characters);
int cell_count_words(struct cell cell);

/* Asked of every cell, and nearly always answered by its first byte. */
static inline bool cell_is_blank(struct cell cell) {
    return cell.size == 0 || ((signed char)*cell.text <= ' ' && cell_trim(cell).size == 0);
}

/* Whether it is one of `words`, whatever its case. They are in lower case, and end with NULL. */
bool cell_is_among(struct cell cell, const char *const *words);

/* Its digits as a number, with either a point or a comma before the decimals. */
double cell_number(struct cell cell);

/* In quotes, for a message; free it. */
char *cell_quote(struct cell cell);
