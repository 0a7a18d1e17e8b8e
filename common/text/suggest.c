#include "text/suggest.h"

#include "text/format.h"

#include <string.h>

/* Longer words are compared by their start. */
enum { WORD_MAX = 48 };

static bool same_letter(char a, char b) {
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t count_edits(const char *a, const char *b) {
    size_t rows = strnlen(a, WORD_MAX), columns = strnlen(b, WORD_MAX);
    size_t edits[WORD_MAX + 1][WORD_MAX + 1];
    for (size_t i = 0; i <= WORD_MAX; i++)
        edits[i][0] = edits[0][i] = i;
    for (size_t i = 1; i <= rows; i++) {
        for (size_t j = 1; j <= columns; j++) {
            size_t best = edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN(best, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

/* As count_edits(), but a word that holds the other ("attempts", "max-attempts") is close. */
static size_t distance(const char *a, const char *b) {
    size_t edits = count_edits(a, b);
    bool nested = MIN(strlen(a), strlen(b)) >= 4 && (strstr(a, b) || strstr(b, a));
    return nested ? MIN(edits, 2) : edits;
}

const char *suggest_nearest(const char *typed, const char *const *words) {
    const char *nearest = NULL;
    size_t least = (strlen(typed) + 2) / 3 + 1;
    for (; *words; words++) {
        size_t edits = distance(typed, *words);
        if (edits < least) {
            least = edits;
            nearest = *words;
        }
    }
    return nearest;
}

bool suggest_is_slip(const char *typed, const char *word) {
    return strcmp(typed, word) != 0 && strlen(word) >= 4 && strlen(word) < WORD_MAX &&
           count_edits(typed, word) <= 1;
}

char *suggest_hint(const char *typed, const char *const *words) {
    const char *nearest = suggest_nearest(typed, words);
    if (!nearest)
        return g_strdup("");
    g_autofree char *quoted = format_quoted(nearest);
    return g_strdup_printf(" (did you mean %s?)", quoted);
}
