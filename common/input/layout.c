#include "input/layout.h"

#include "input/disguise.h"
#include "input/evidence.h"

#include <inttypes.h>
#include <string.h>

struct search {
    const struct line *lines;
    size_t count;
    const struct reader_options *options;
};

static struct sample cut_by(const struct search *search, char delimiter) {
    const struct reader_options *options = search->options;
    return sample_cut(search->lines, search->count,
                      (struct dialect){delimiter, .quotes = options->quotes},
                      !options->header_line && !options->columns);
}

/* Sets `rival` to a delimiter that explains the rows just as well, or to 0. */
static struct sample choose_delimiter(const struct search *search, const char *delimiters,
                                      char *rival) {
    struct sample best = cut_by(search, *delimiters);
    *rival = 0;
    while (*++delimiters) {
        struct sample other = cut_by(search, *delimiters);
        int gain = fit_compare(sample_fit(&other), sample_fit(&best));
        /* Text seldom holds a tab, so a tab wins a tie. */
        bool ties = gain == 0 && sample_fit(&best).exact > 0 && best.delimiter != '\t';
        bool wins = gain > 0 || (ties && other.delimiter == '\t');
        *rival = wins ? 0 : ties && sample_fit(&best).exact > 1 ? other.delimiter : *rival;
        sample_finish(wins ? &best : &other);
        best = wins ? other : best;
    }
    return best;
}

/* A character that parts every row of a one-column table alike; or 0. */
static char find_unusual_delimiter(const struct search *search) {
    for (const char *delimiter = ":^~\x1f\x01 "; *delimiter; delimiter++) {
        struct sample sample = cut_by(search, *delimiter);
        size_t rows = sample.rows->len;
        bool fits = rows > 1 && (size_t)sample_fit(&sample).exact == rows &&
                    (*delimiter != ' ' || evidence_gather(&sample, 0).above_values > 0);
        sample_finish(&sample);
        if (fits)
            return *delimiter;
    }
    return 0;
}

static errand_status check_delimiter(const struct search *search, const struct sample *sample,
                                     char rival) {
    if (rival)
        return errand_fail(ERRAND_FAILED,
                           "both '%c' and '%c' part every row alike; name the one "
                           "between the cells with --delimiter",
                           sample->delimiter, rival);
    char unusual =
        sample_row(sample, sample->header)->count == 1 ? find_unusual_delimiter(search) : 0;
    if (unusual)
        return errand_fail(ERRAND_FAILED,
                           "this is one column, unless '%c' parts its cells; give "
                           "--delimiter '%c', or --delimiter none",
                           unusual, unusual);
    return ERRAND_OK;
}

/* Whether what stands above the header could be a table's start rather than a title. */
static bool is_title_doubtful(const struct sample *sample, struct evidence header) {
    const struct record *top = sample_row(sample, 0);
    bool has_names = true;
    for (size_t i = 0; i < top->count; i++)
        has_names &= cell_is_blank(top->cells[i]) || is_usual_column_name(top->cells[i]);
    bool is_narrow_table = has_names && record_count_filled(top) > 1;
    for (size_t i = 1; i < sample->header; i++) {
        const struct record *row = sample_row(sample, i);
        is_narrow_table |=
            record_count_filled(row) > 1 && cell_sort(row->cells[0]) & SORTS_OF_VALUES;
    }
    if (is_narrow_table || evidence_says_data(header))
        return true;
    bool is_plainly_title = sample_row(sample, sample->header)->follows_blank ||
                            cell_count_words(top->cells[0]) > 2 ||
                            cell_has_any(top->cells[0], "#:");
    return header.names == 0 && (has_names || !is_plainly_title);
}

static bool is_wider_than_its_rows(const struct sample *sample) {
    for (size_t i = sample->header + 1; i < sample->rows->len; i++)
        if (sample_row(sample, i)->count >= record_count_filled(sample_row(sample, sample->header)))
            return false;
    return sample->rows->len > sample->header + 2;
}

static errand_status check_header(const struct sample *sample, struct layout *layout) {
    struct evidence evidence = evidence_gather(sample, sample->header);
    if (sample->header > 0 && is_title_doubtful(sample, evidence)) {
        int64_t below = layout->first_line;
        layout->first_line = sample_row(sample, 0)->line;
        return errand_fail(
            ERRAND_FAILED,
            "this line is either a header that leaves columns unnamed, or a title "
            "above a header on line %" PRId64 "; name the header's line with "
            "--header-line, and if it lacks names, give them all with --columns A,B,C",
            below);
    }
    if (evidence_says_data(evidence)) {
        g_autofree char *value = cell_quote(evidence.value);
        return errand_fail(
            ERRAND_FAILED,
            "there seems to be no header, as %s looks like a value; name the columns "
            "with --columns A,B,C, or if this is the header, give --header-line %" PRId64,
            value, layout->first_line);
    }
    if (evidence.names == 0 && is_wider_than_its_rows(sample))
        return errand_fail(ERRAND_FAILED, "this line has more cells than any row below it, and may "
                                          "be a title; name the header's line with --header-line");
    return ERRAND_OK;
}

static errand_status check_no_header(const struct sample *sample, const char *columns) {
    struct evidence evidence = evidence_gather(sample, 0);
    struct cell first = cell_trim(sample_row(sample, 0)->cells[0]);
    bool is_same_name = first.size == strcspn(columns, ",") && first.size > 0 &&
                        g_ascii_strncasecmp(first.text, columns, first.size) == 0;
    if (!is_same_name && (evidence.names == 0 || evidence_says_data(evidence)))
        return ERRAND_OK;
    return errand_fail(ERRAND_FAILED,
                       "this looks like a header; for --columns to replace it, give --header-line "
                       "%" PRId64 ", and if it is data, --header-line 0",
                       sample_row(sample, 0)->line);
}

static bool is_second_header(const struct sample *sample, size_t index) {
    const struct record *row = sample_row(sample, index);
    if (records_match(row, sample_row(sample, index - 1)))
        return !records_match(row, sample_row(sample, sample->rows->len - 1));
    struct evidence evidence = evidence_gather(sample, index);
    if (evidence.value.text || evidence.above_values == 0)
        return false;
    /* One word among numbers may be a mere "unknown", if the row starts as the others do. */
    struct cell first = cell_trim(row->cells[0]);
    return evidence.above_values > 1 || cell_sort(first) == SORT_MISSING ||
           cell_sort(sample_row(sample, index + 1)->cells[0]) != SORT_TEXT;
}

static bool is_spaced(const struct record *header, char delimiter) {
    for (size_t i = 1; i < header->count; i++)
        if (header->cells[i].size == 0 || *header->cells[i].text != ' ')
            return false;
    return header->count > 1 && delimiter != '\t';
}

static errand_status describe(const struct sample *sample, const struct reader_options *options,
                              struct layout *layout) {
    const struct record *header = sample_row(sample, sample->header);
    size_t next = sample->header + 1;
    layout->dialect.is_spaced = is_spaced(header, sample->delimiter);
    layout->is_settled =
        next < sample->rows->len && sample_row(sample, next)->count <= header->count;
    if (options->columns && options->header_line <= 0)
        return options->header_line ? ERRAND_OK : check_no_header(sample, options->columns);
    if (next < sample->rows->len && is_second_header(sample, next))
        layout->second_header_line = sample_row(sample, next)->line;
    if (options->header_line)
        return ERRAND_OK;
    layout->first_line = header->line;
    layout->is_titled = sample->header > 0;
    return check_header(sample, layout);
}

/* Excel reads a first line of "sep=;" as naming the delimiter. */
static char declared_delimiter(const struct line *line) {
    size_t size = strlen("sep=");
    return line->content == size + 1 && memcmp(line->text, "sep=", size) == 0 ? line->text[size]
                                                                              : 0;
}

errand_status layout_find(const struct line *lines, size_t count,
                          const struct reader_options *options, struct layout *layout) {
    char declared = options->header_line > 0 ? 0 : declared_delimiter(lines);
    const char given[] = {options->delimiter ? options->delimiter : declared, '\0'};
    const struct search search = {lines + !!declared, count - !!declared, options};
    char rival;
    struct sample sample = choose_delimiter(&search,
                                            *given                          ? given
                                            : options->format == FORMAT_TSV ? "\t,;|"
                                                                            : ",;\t|",
                                            &rival);
    *layout = (struct layout){{sample.delimiter, .quotes = options->quotes},
                              .first_line = lines->number + !!declared};
    errand_status status = options->is_format_given ? ERRAND_OK : disguise_check_table(lines);
    if (status == ERRAND_OK && sample.rows->len > 0) {
        status = describe(&sample, options, layout);
        if (!*given && (rival || status == ERRAND_OK) &&
            check_delimiter(&search, &sample, rival) != ERRAND_OK)
            status = ERRAND_FAILED;
    }
    sample_finish(&sample);
    return status;
}
