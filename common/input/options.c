#include "input/options.h"

#include "text/parse.h"

#include <glib.h>
#include <string.h>

enum format format_of_path(const char *path) {
    static const struct {
        const char *extension;
        enum format format;
    } known[] = {{".csv", FORMAT_CSV},  {".psv", FORMAT_CSV},     {".tsv", FORMAT_TSV},
                 {".tab", FORMAT_TSV},  {".jsonl", FORMAT_JSONL}, {".ndjson", FORMAT_JSONL},
                 {".json", FORMAT_JSON}};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(known); i++)
        if (g_ascii_strcasecmp(extension, known[i].extension) == 0)
            return known[i].format;
    return FORMAT_LINES;
}

static errand_status set_format(struct reader_options *options, const char *text) {
    static const char *const names[] = {"lines", "jsonl", "json", "csv", "tsv", NULL};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    int index = FORMAT_JSONL;
    errand_status status =
        g_str_equal(lower, "ndjson") ? ERRAND_OK : parse_choice("format", lower, names, &index);
    options->format = index;
    options->is_format_given = true;
    return status;
}

static errand_status set_delimiter(struct reader_options *options, const char *text) {
    if (g_str_equal(text, "\\t") || g_ascii_strcasecmp(text, "tab") == 0)
        options->delimiter = '\t';
    else if (g_str_equal(text, "none"))
        options->delimiter = DELIMITER_NONE;
    else if (strlen(text) == 1 && g_str_is_ascii(text) && !strchr("\"\r\n", *text))
        options->delimiter = *text;
    else
        return errand_fail(ERRAND_INVALID, "give one ASCII character such as '|', or tab, or none");
    return ERRAND_OK;
}

static errand_status set_table_option(struct reader_options *options, const char *name,
                                      const char *text) {
    errand_status status = ERRAND_OK;
    int index = 0;
    if (g_str_equal(name, "delimiter")) {
        status = set_delimiter(options, text);
    } else if (g_str_equal(name, "header-line")) {
        int64_t line = 0;
        status = parse_integer(text, 0, G_MAXINT, &line);
        options->header_line = line ? line : HEADER_LINE_NONE;
    } else if (g_str_equal(name, "columns")) {
        options->columns = text;
    } else if (g_str_equal(name, "quotes")) {
        static const char *const names[] = {"doubled", "backslash", "none", NULL};
        status = parse_choice("style", text, names, &index);
        options->quotes = QUOTES_DOUBLED + index;
    } else {
        g_assert(g_str_equal(name, "odd-rows"));
        static const char *const names[] = {"keep", "skip", NULL};
        status = parse_choice("choice", text, names, &index);
        options->odd_rows = ODD_ROWS_KEPT + index;
    }
    return status;
}

errand_status reader_options_set(struct reader_options *options, const char *name,
                                 const char *text) {
    errand_status status = ERRAND_OK;
    if (g_str_equal(name, "format"))
        status = set_format(options, text);
    else if (g_str_equal(name, "key-field"))
        options->field_names[FIELD_KEY] = text;
    else if (g_str_equal(name, "unique-field"))
        options->field_names[FIELD_UNIQUE] = text;
    else if (g_str_equal(name, "rows-in"))
        options->rows_in = text;
    else
        status = set_table_option(options, name, text);
    return status ? errand_fail(status, "%s: %s", name, errand_last_error()) : ERRAND_OK;
}

errand_status reader_options_complete(struct reader_options *options, enum format usual) {
    if (!options->is_format_given)
        options->format = options->rows_in ? FORMAT_JSON : usual;
    if (options->format == FORMAT_LINES &&
        (options->field_names[FIELD_KEY] || options->field_names[FIELD_UNIQUE]))
        options->format = FORMAT_JSONL;

    bool has_table_option = options->delimiter || options->header_line || options->columns ||
                            options->quotes || options->odd_rows;
    if (has_table_option && !format_is_table(options->format))
        return errand_fail(ERRAND_INVALID, "--delimiter, --header-line, --columns, --quotes and "
                                           "--odd-rows need --format csv");
    if (options->rows_in && options->format != FORMAT_JSON)
        return errand_fail(ERRAND_INVALID, "--rows-in needs --format json");
    if (options->header_line == HEADER_LINE_NONE && !options->columns)
        return errand_fail(ERRAND_INVALID, "--header-line 0 needs --columns, to name them");
    return ERRAND_OK;
}
