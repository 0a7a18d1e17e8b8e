#include "input/evidence.h"

#include <string.h>

bool is_usual_column_name(struct cell cell) {
    static const char *const names[] = {
        "id",   "name",    "email", "mail",     "phone",       "address", "city",  "country",
        "date", "amount",  "price", "quantity", "qty",         "status",  "type",  "url",
        "key",  "code",    "note",  "title",    "description", "sku",     "value", "customer",
        "user", "product", "item",  "order",    "file",        "번호",    "이름",  "성명",
        "주소", "이메일",  "금액",  "날짜",     NULL};
    cell = cell_trim(cell);
    size_t start = cell.size;
    while (start > 0 && !strchr(" _-", cell.text[start - 1]))
        start--;
    return cell_count_words(cell) <= 2 &&
           cell_is_among((struct cell){cell.text + start, cell.size - start}, names);
}

static size_t skip_digits(struct cell cell, size_t at) {
    while (at < cell.size && g_ascii_isdigit(cell.text[at]))
        at++;
    return at;
}

/* Equal but for their numbers, as "SKU-7" and "SKU-12" are. */
static bool have_one_pattern(struct cell a, struct cell b) {
    size_t i = 0, j = 0;
    while (i < a.size && j < b.size) {
        if (g_ascii_isdigit(a.text[i]) && g_ascii_isdigit(b.text[j])) {
            i = skip_digits(a, i);
            j = skip_digits(b, j);
        } else if (a.text[i++] != b.text[j++]) {
            return false;
        }
    }
    return i == a.size && j == b.size;
}

/* One word with several digits in it, as "A100" and "9b1e77" are. */
static bool is_serial(struct cell cell) {
    int digits = 0;
    for (size_t i = 0; i < cell.size; i++)
        digits += g_ascii_isdigit(cell.text[i]);
    return digits > 1 && cell_count_words(cell) == 1 && cell_sort(cell) != SORT_NUMBER;
}

static bool have_one_extension(struct cell a, struct cell b) {
    const char *dot = memrchr(a.text, '.', a.size);
    size_t size = dot ? (size_t)(a.text + a.size - dot) : 0;
    return size > 1 && size < b.size && memcmp(dot, b.text + b.size - size, size) == 0;
}

static bool is_year(struct cell cell) {
    return cell.size == 4 && skip_digits(cell, 0) == 4 && cell_number(cell) >= 1900 &&
           cell_number(cell) <= 2100;
}

/* Counts of the cells below one cell. */
struct below {
    int filled, values, years, capitalized, same_pattern, same_extension;
};

static struct below look_below(const struct sample *sample, size_t index, size_t column,
                               const bool *is_repeat) {
    struct cell top = cell_trim(sample_row(sample, index)->cells[column]);
    struct below below = {0};
    for (size_t i = index + 1; i < sample->rows->len; i++) {
        struct cell cell = cell_trim(record_cell(sample_row(sample, i), column));
        enum sort sort = cell_sort(cell);
        if (sort == SORT_MISSING || is_repeat[i])
            continue;
        below.filled++;
        below.values += sort != SORT_TEXT;
        below.years += is_year(cell);
        below.capitalized += g_ascii_isupper(*cell.text);
        below.same_pattern += have_one_pattern(top, cell) ||
                              (top.size == cell.size && is_serial(top) && is_serial(cell));
        below.same_extension += have_one_extension(top, cell);
    }
    return below;
}

enum look { LIKE_NOTHING, LIKE_NAME, LIKE_PERIOD, LIKE_VALUE };

static enum look judge(struct cell cell, enum sort sort, struct below below) {
    if (sort == SORT_MISSING)
        return LIKE_NOTHING;
    /* Years and months head the columns of many reports. */
    if (is_year(cell))
        return below.years * 2 > below.filled ? LIKE_VALUE : LIKE_PERIOD;
    if (sort == SORT_CODE)
        return below.same_pattern > 0 ? LIKE_VALUE : LIKE_PERIOD;
    if (sort != SORT_TEXT)
        return LIKE_VALUE;
    if (is_usual_column_name(cell) && below.same_pattern == 0)
        return LIKE_NAME;
    if (below.same_pattern > 0 || below.same_extension * 2 > below.filled)
        return LIKE_VALUE;
    bool differs_in_case = g_ascii_islower(*cell.text) && below.capitalized == below.filled;
    return below.filled > 0 && (below.values * 2 >= below.filled || differs_in_case) ? LIKE_NAME
                                                                                     : LIKE_NOTHING;
}

struct evidence evidence_gather(const struct sample *sample, size_t index) {
    const struct record *row = sample_row(sample, index);
    g_autofree bool *is_repeat = g_new0(bool, sample->rows->len);
    for (size_t i = index + 1; i < sample->rows->len; i++)
        is_repeat[i] = records_match(row, sample_row(sample, i));

    struct evidence evidence = {0};
    int periods = 0;
    for (size_t column = 0; column < row->count; column++) {
        struct cell cell = cell_trim(row->cells[column]);
        enum sort sort = cell_sort(cell);
        struct below below = look_below(sample, index, column, is_repeat);
        enum look look = judge(cell, sort, below);
        evidence.names += look == LIKE_NAME;
        evidence.above_values +=
            look == LIKE_NAME && below.filled > 0 && below.values == below.filled;
        evidence.values += look == LIKE_VALUE;
        periods += look == LIKE_PERIOD;
        evidence.has_sure_value |= sort == SORT_ADDRESS || (column == 0 && sort == SORT_NUMBER);
        if (look >= LIKE_PERIOD && !evidence.value.text)
            evidence.value = cell;
    }
    evidence.values += periods == 1 && evidence.names == 0;
    return evidence;
}

bool evidence_says_data(struct evidence evidence) {
    return evidence.has_sure_value || (evidence.values > 0 && evidence.values >= evidence.names);
}
