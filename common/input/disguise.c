#include "input/disguise.h"

#include "input/evidence.h"
#include "text/json.h"

#include <string.h>

static struct cell trimmed(const struct line *line) {
    return cell_trim((struct cell){line->text, line->content});
}

static bool starts_list_of_objects(struct cell text) {
    if (text.size == 0 || *text.text != '[')
        return false;
    struct cell rest = cell_trim((struct cell){text.text + 1, text.size - 1});
    return rest.size > 0 && *rest.text == '{';
}

bool is_list_of_objects(const struct line *line) {
    return starts_list_of_objects(trimmed(line));
}

errand_status disguise_refuse_list(void) {
    return errand_fail(ERRAND_FAILED, "the only line is a JSON array; give --format json for a job "
                                      "per element, or --format jsonl for one job");
}

bool is_json_across_lines(const struct line *line) {
    struct cell text = trimmed(line);
    struct json_scanner scanner = {text.text, .end = text.text + text.size};
    if (text.size == 0 || !strchr("[{", *text.text) || json_scan_text(&scanner))
        return false;
    if (scanner.at == scanner.end)
        return text.size == 1 ||
               (scanner.depth <= JSON_DEPTH_MAX && strchr("[{,", scanner.end[-1])) ||
               starts_list_of_objects(text);
    return scanner.depth == 0 && *text.text == '{' && *scanner.at == '{';
}

static bool is_header(const struct line *line, char delimiter) {
    struct sample sample = sample_cut(line, 1, (struct dialect){.delimiter = delimiter}, false);
    size_t usual = 0, cells = sample.rows->len > 0 ? sample_row(&sample, 0)->count : 0;
    bool are_words = cells > 1;
    for (size_t i = 0; are_words && i < cells; i++) {
        struct cell cell = sample_row(&sample, 0)->cells[i];
        usual += is_usual_column_name(cell);
        are_words = cell_sort(cell) == SORT_TEXT && !cell_has_any(cell, "{}[]=:\"");
    }
    sample_finish(&sample);
    return are_words && usual >= 2;
}

errand_status disguise_check_lines(const struct line *first) {
    if (is_json_across_lines(first))
        return errand_fail(ERRAND_FAILED,
                           "this looks like JSON that is not one value to a line; give "
                           "--format json, or --format lines for a job per line");
    if (!g_utf8_validate_len(first->text, first->content, NULL))
        return ERRAND_OK;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++)
        if (is_header(first, *delimiter))
            return errand_fail(ERRAND_FAILED,
                               "this looks like a table's header; give --format csv, "
                               "or --format lines for a job per line");
    return ERRAND_OK;
}

errand_status disguise_check_table(const struct line *first) {
    struct cell text = trimmed(first);
    bool is_object = text.size > 1 && memcmp(text.text, "{\"", 2) == 0;
    if (is_object || starts_list_of_objects(text) || is_json_across_lines(first))
        return errand_fail(ERRAND_FAILED,
                           "this looks like JSON, not a table; give --format json, or "
                           "else --format csv");
    return ERRAND_OK;
}
