#include "input/odd_rows.h"

#include "input/total.h"

#include <glib.h>
#include <string.h>

struct odd_rows {
    struct profile profile;
    struct record *header; /* or NULL */
};

struct odd_rows *odd_rows_create(size_t width, const struct record *header) {
    struct odd_rows *odd = g_new(struct odd_rows, 1);
    *odd = (struct odd_rows){{g_new0(struct column_profile, width), .width = width},
                             header ? record_copy(header) : NULL};
    return odd;
}

void odd_rows_destroy(struct odd_rows *odd) {
    if (!odd)
        return;
    g_free(odd->profile.columns);
    g_free(odd->header);
    g_free(odd);
}

static bool is_rule(const struct record *row) {
    for (size_t i = 0; i < row->count; i++)
        if (!cell_has_only(row->cells[i], "-=+:| "))
            return false;
    return true;
}

/* For a row with nothing but its first cell. Mere prose may be data, unless it ends the table. */
static struct oddity judge_note(const struct profile *profile, const struct record *row) {
    const struct column_profile *column = &profile->columns[0];
    struct cell cell = cell_trim(row->cells[0]);
    unsigned new_signs = cell_signs(cell) & ~column->seen;
    bool is_cut_short = row->count < profile->width;
    if (cell_sort(cell) != SORT_TEXT || (profile->rows == 0 && profile->width == 1))
        return (struct oddity){0};
    if (new_signs & SIGN_MARK)
        return (struct oddity){.what = "a note"};
    if (profile->width == 1 || profile->rows < (is_cut_short ? 1 : 2))
        return (struct oddity){0};
    if (profile_is_surprised(profile, row, 0) || (is_cut_short && new_signs & SIGN_DELIMITER))
        return (struct oddity){.what = "a note"};
    bool is_prose = new_signs || cell_count_words(cell) > MAX(column->most_words, 2);
    bool is_apart = row->follows_blank && !profile->has_blank_rows;
    return (struct oddity){is_apart || (is_prose && !profile->has_lone_cells) ? "a note" : NULL,
                           true};
}

/* "6.06 LTS" among versions, or "5 or more" among counts. */
static bool is_number_with_words(struct cell cell) {
    return cell_sort(cell) == SORT_TEXT && g_ascii_isdigit(*cell.text);
}

static const char *judge_shape(const struct profile *profile, const struct record *row,
                               size_t first) {
    struct cell cell = row->cells[first];
    if (cell.size >= 3 && !g_ascii_isalnum(*cell.text) && is_rule(row))
        return "a ruled line";
    if (row->follows_blank && !profile->has_blank_rows && profile_is_surprised(profile, row, 0))
        return "the start of another table";
    for (size_t i = 0; row->count < profile->width && i < row->count; i++)
        if (profile_is_surprised(profile, row, i) && !is_number_with_words(row->cells[i]))
            return "part of a row, with cells that may be under the wrong names";
    return NULL;
}

static struct oddity surer(struct oddity a, struct oddity b) {
    return !a.what || (a.only_if_last && b.what && !b.only_if_last) ? b : a;
}

struct oddity odd_rows_judge(struct odd_rows *odd, const struct record *row) {
    struct profile *profile = &odd->profile;
    /* Rows that equal the header are data only if the table has no others. */
    if (odd->header && records_match(row, odd->header))
        return (struct oddity){.what = profile->rows > 0 ? "the header again" : NULL};
    size_t first = 0, filled = record_count_filled(row);
    while (cell_is_blank(row->cells[first]))
        first++;
    if (first >= profile->width)
        return (struct oddity){0};

    struct oddity oddity = total_judge(profile, row, first, filled >= profile->width);
    struct cell cell = row->cells[0];
    if (first == 0 && (filled == 1 || (cell.size > 1 && memcmp(cell.text, "# ", 2) == 0)))
        oddity = surer(oddity, judge_note(profile, row));
    oddity = surer(oddity, (struct oddity){.what = judge_shape(profile, row, first)});
    if (!oddity.what) {
        profile_learn(profile, row);
        profile->has_lone_cells |= filled == 1;
    }
    if (!oddity.what || oddity.only_if_last)
        profile_add_to_sums(profile, row);
    return oddity;
}
