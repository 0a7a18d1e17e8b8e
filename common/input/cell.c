#include "input/cell.h"

#include "text/format.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct record *record_copy(const struct record *record) {
    size_t size = sizeof *record + record->count * sizeof *record->cells;
    for (size_t i = 0; i < record->count; i++)
        size += record->cells[i].size;
    struct record *copy = g_malloc(size);
    *copy = *record;
    copy->cells = (struct cell *)(copy + 1);
    char *text = (char *)(copy->cells + copy->count);
    for (size_t i = 0; i < record->count; i++) {
        copy->cells[i] = (struct cell){text, record->cells[i].size};
        text = mempcpy(text, record->cells[i].text, record->cells[i].size);
    }
    return copy;
}

struct cell record_cell(const struct record *record, size_t column) {
    return column < record->count ? record->cells[column] : (struct cell){"", 0};
}

size_t record_count_filled(const struct record *record) {
    size_t filled = 0;
    for (size_t i = 0; i < record->count; i++)
        filled += !cell_is_blank(record->cells[i]);
    return filled;
}

bool records_match(const struct record *a, const struct record *b) {
    for (size_t i = 0; i < MAX(a->count, b->count); i++) {
        struct cell left = cell_trim(record_cell(a, i)), right = cell_trim(record_cell(b, i));
        if (left.size != right.size || memcmp(left.text, right.text, left.size) != 0)
            return false;
    }
    return true;
}

/* A byte-order mark goes too: where files were joined, one stands before each header. */
struct cell cell_trim(struct cell cell) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (cell.size >= mark && memcmp(cell.text, BYTE_ORDER_MARK, mark) == 0)
        cell = (struct cell){cell.text + mark, cell.size - mark};
    while (cell.size > 0 && g_ascii_isspace(*cell.text))
        cell = (struct cell){cell.text + 1, cell.size - 1};
    while (cell.size > 0 && g_ascii_isspace(cell.text[cell.size - 1]))
        cell.size--;
    return cell;
}

bool cell_has_any(struct cell cell, const char *characters) {
    for (; *characters; characters++)
        if (memchr(cell.text, *characters, cell.size))
            return true;
    return false;
}

bool cell_has_only(struct cell cell, const char *characters) {
    for (size_t i = 0; i < cell.size; i++)
        if (!strchr(characters, cell.text[i]))
            return false;
    return true;
}

int cell_count_words(struct cell cell) {
    int words = 0;
    for (size_t i = 0; i < cell.size; i++)
        words += cell.text[i] != ' ' && (i == 0 || cell.text[i - 1] == ' ');
    return words;
}

bool cell_is_among(struct cell cell, const char *const *words) {
    char first = cell.size > 0 ? g_ascii_tolower(*cell.text) : '\0';
    for (; first && *words; words++)
        if (**words == first && strlen(*words) == cell.size &&
            g_ascii_strncasecmp(cell.text, *words, cell.size) == 0)
            return true;
    return false;
}

static bool is_address(struct cell cell) {
    enum { UUID_SIZE = 36 };
    if (memchr(cell.text, ' ', cell.size))
        return false;
    const char *at = memchr(cell.text + 1, '@', cell.size - 1);
    return (at && memchr(at, '.', cell.text + cell.size - at)) ||
           memmem(cell.text, cell.size, "://", 3) ||
           (cell.size == UUID_SIZE && cell_has_only(cell, "0123456789abcdefABCDEF-"));
}

enum sort cell_sort(struct cell cell) {
    static const char *const missing[] = {"n/a", "na",  "nan",  "null", "none",
                                          "-",   "\\n", "#n/a", NULL};
    static const char *const truths[] = {"true", "false", NULL};
    cell = cell_trim(cell);
    if (cell.size == 0 || cell_is_among(cell, missing))
        return SORT_MISSING;
    if (cell_is_among(cell, truths))
        return SORT_TRUTH;
    if (is_address(cell))
        return SORT_ADDRESS;
    size_t digits = 0, letters = 0, others = 0;
    for (const char *at = cell.text; at < cell.text + cell.size; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_ascii_isdigit(*at))
            digits++;
        else if (g_unichar_isalpha(character) && digits == 0)
            return SORT_TEXT;
        else if (g_unichar_isalpha(character))
            letters++;
        else if (!strchr(digits ? ".,'%)" : ".+-(", *at) && !g_unichar_isspace(character) &&
                 g_unichar_type(character) != G_UNICODE_CURRENCY_SYMBOL)
            others++;
    }
    return digits <= letters ? SORT_TEXT : letters + others > 0 ? SORT_CODE : SORT_NUMBER;
}

double cell_number(struct cell cell) {
    double digits = 0, scale = 0, sign = 1;
    for (size_t i = 0; i < cell.size; i++) {
        char character = cell.text[i];
        if (character >= '0' && character <= '9') {
            digits = digits * 10 + (character - '0');
            scale *= 10;
        } else if (character == '.' || character == ',') {
            scale = 1;
        } else if (character == '-' || character == '(') {
            sign = -1;
        }
    }
    bool has_decimals = scale > 0 && scale != 1000; /* three digits are taken for thousands */
    return sign * (has_decimals ? digits / scale : digits);
}

char *cell_quote(struct cell cell) {
    g_autofree char *text = g_strndup(cell.text, cell.size);
    return format_quoted(text);
}
