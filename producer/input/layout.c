#include "input/layout.h"

#include "text/parse.h"

enum { TITLE_ROWS_MAX = 10 };

/* A row, as one delimiter cuts it. */
struct shape {
    int64_t line;
    size_t cells, filled, spaced;
    bool follows_blank, starts_empty, starts_with_number;
};

struct survey {
    GArray *rows; /* those that are not blank */
    struct shape row;
    size_t width, votes; /* the commonest number of cells, and how many rows have it */
};

static int is_never_space(unsigned char character) {
    (void)character;
    return 0;
}

void parser_init(struct csv_parser *parser, char delimiter, unsigned char options) {
    csv_init(parser, options | CSV_REPALL_NL);
    csv_set_delim(parser, delimiter);
    csv_set_space_func(parser, is_never_space);
    csv_set_blk_size(parser, 1 << 16); /* it grows its buffer by this much at a time */
}

static void count_cell(void *text, size_t size, void *context) {
    struct shape *row = &((struct survey *)context)->row;
    row->spaced += row->cells > 0 && size > 0 && *(char *)text == ' ';
    row->filled += !is_blank(text, size);
    if (row->cells++ == 0) {
        row->starts_empty = size == 0;
        row->starts_with_number =
            size > 0 && g_ascii_isdigit(*(char *)text) && g_ascii_isdigit(((char *)text)[size - 1]);
    }
}

static void count_row(int terminator, void *context) {
    (void)terminator;
    struct survey *survey = context;
    if (survey->row.filled > 0)
        g_array_append_val(survey->rows, survey->row);
    survey->row = (struct shape){.follows_blank = survey->row.filled == 0};
}

static const struct shape *row_at(const struct survey *survey, size_t index) {
    return &g_array_index(survey->rows, struct shape, index);
}

static struct survey survey_lines(const struct line *lines, size_t count, char delimiter) {
    struct survey survey = {.rows = g_array_new(FALSE, FALSE, sizeof(struct shape))};
    struct csv_parser parser;
    parser_init(&parser, delimiter, 0);
    for (size_t i = 0; i < count; i++) {
        if (survey.row.line == 0)
            survey.row.line = lines[i].number;
        csv_parse(&parser, lines[i].text, lines[i].content, count_cell, count_row, &survey);
        csv_parse(&parser, "\n", 1, count_cell, count_row, &survey);
    }
    csv_fini(&parser, count_cell, count_row, &survey);
    csv_free(&parser);

    for (size_t i = 0; i < survey.rows->len; i++) {
        size_t votes = 0, cells = row_at(&survey, i)->cells;
        for (size_t j = 0; j < survey.rows->len; j++)
            votes += row_at(&survey, j)->cells == cells;
        if (votes > survey.votes || (votes == survey.votes && votes > 1 && cells > survey.width)) {
            survey.votes = votes;
            survey.width = cells;
        }
    }
    return survey;
}

/* Whether the rows before `index` are plainly no part of the table: a title or two, or narrower
 * rows that a blank row sets apart. */
static bool is_under_title(const struct survey *survey, size_t index, size_t widest_above) {
    const struct shape *row = row_at(survey, index);
    if (row->filled <= widest_above || row->starts_with_number)
        return false;
    bool is_apart = row->follows_blank && row->cells == survey->width &&
                    index + 1 < survey->rows->len && !row[1].follows_blank;
    bool is_padded = row[-1].cells == row->cells;
    return is_apart || (widest_above == 1 && (index <= 2 || is_padded || row->follows_blank));
}

/* A wrong guess here would drop rows. In a doubtful case the first row stays the header, and the
 * others fail on their cell counts. */
static size_t find_header(const struct survey *survey) {
    const struct shape *first = row_at(survey, 0);
    bool has_index_column = first->starts_empty && first->filled + 1 == survey->width;
    if (survey->width == 1 || has_index_column)
        return 0;
    size_t header = 0, widest_above = first->filled;
    for (size_t i = 1; i < MIN(survey->rows->len, TITLE_ROWS_MAX); i++) {
        if (is_under_title(survey, i, widest_above))
            header = i;
        widest_above = MAX(widest_above, row_at(survey, i)->filled);
    }
    return header;
}

static bool is_better(const struct survey *a, const struct survey *b) {
    size_t a_votes = a->width > 1 ? a->votes : 0, b_votes = b->width > 1 ? b->votes : 0;
    return a_votes > b_votes || (a_votes == b_votes && a->width > b->width);
}

struct layout layout_find(const struct line *lines, size_t count, const char *delimiters) {
    struct layout layout = {.delimiter = *delimiters};
    struct survey best = survey_lines(lines, count, *delimiters);
    while (*++delimiters) {
        struct survey other = survey_lines(lines, count, *delimiters);
        bool wins = is_better(&other, &best);
        g_array_unref(wins ? best.rows : other.rows);
        if (wins) {
            best = other;
            layout.delimiter = *delimiters;
        }
    }
    if (best.rows->len > 0) {
        size_t index = find_header(&best);
        const struct shape *header = row_at(&best, index);
        layout.header_line = header->line;
        layout.is_titled = index > 0;
        layout.is_spaced =
            layout.delimiter != '\t' && header->cells > 1 && header->spaced == header->cells - 1;
        layout.is_settled = index + 1 < best.rows->len && header[1].cells == header->cells;
    }
    g_array_unref(best.rows);
    return layout;
}
