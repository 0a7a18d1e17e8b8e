#include "input/json.h"

#include "text/format.h"
#include "text/json.h"

#include <jansson.h>
#include <string.h>

struct search {
    const char *const *names;
    struct json_span found[FIELD_COUNT];
    bool is_ambiguous[FIELD_COUNT];
};

/* False for a string that holds a NUL or half of a surrogate pair. */
static bool unquote(struct json_span string, GString *out) {
    size_t size = string.end - string.start;
    g_string_truncate(out, 0);
    if (!memchr(string.start, '\\', size)) {
        g_string_append_len(out, string.start + 1, (gssize)size - 2);
        return true;
    }
    json_auto_t *parsed = json_loadb(string.start, size, JSON_DECODE_ANY, NULL);
    if (parsed)
        g_string_append(out, json_string_value(parsed));
    return parsed != NULL;
}

static bool spells(struct json_span string, const char *name) {
    size_t size = string.end - string.start - 2;
    if (!memchr(string.start + 1, '\\', size))
        return size == strlen(name) && memcmp(string.start + 1, name, size) == 0;
    g_autoptr(GString) plain = g_string_new(NULL);
    return unquote(string, plain) && strcmp(plain->str, name) == 0;
}

bool json_spells(const char *text, size_t size, const char *name) {
    return size >= 2 && spells((struct json_span){text, text + size}, name);
}

static bool are_equal(struct json_span a, struct json_span b) {
    return a.end - a.start == b.end - b.start && memcmp(a.start, b.start, a.end - a.start) == 0;
}

static void note_member(struct json_span name, struct json_span value, void *context) {
    struct search *search = context;
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (search->names[i] && spells(name, search->names[i])) {
            search->is_ambiguous[i] |=
                search->found[i].start && !are_equal(search->found[i], value);
            search->found[i] = value;
        }
    }
}

struct list_search {
    int members;
    struct json_span of_objects, of_any; /* the names of members that are lists */
};

static void note_list(struct json_span name, struct json_span value, void *context) {
    struct list_search *search = context;
    search->members++;
    if (*value.start != '[')
        return;
    search->of_any = name;
    if (!search->of_objects.start && value.start[1 + strspn(value.start + 1, " \t\r\n")] == '{')
        search->of_objects = name;
}

char *json_find_list(const char *text, size_t size) {
    struct list_search search = {0};
    struct json_scanner scanner = {text, text + size, note_list, .context = &search};
    if (!json_scan_text(&scanner))
        return NULL;
    struct json_span name = search.members == 1 ? search.of_any : search.of_objects;
    return name.start ? format_safe(name.start, name.end - name.start, 80) : NULL;
}

static errand_status refuse_syntax(const struct json_scanner *scanner, const char *text) {
    if (scanner->depth > JSON_DEPTH_MAX)
        return errand_fail(ERRAND_TOO_LARGE, "the JSON is nested past the limit of %d levels",
                           JSON_DEPTH_MAX);
    if (scanner->at == scanner->end)
        return errand_fail(ERRAND_FAILED, "bad JSON: the value is not complete (if values span "
                                          "lines, give --format json)");
    const char *line_start = text;
    int lines_on = 0;
    for (const char *at = text; at < scanner->at; at++) {
        lines_on += *at == '\n';
        line_start = *at == '\n' ? at + 1 : line_start;
    }
    g_autofree char *rest = format_safe(scanner->at, scanner->end - scanner->at, 12);
    g_autofree char *further = g_strdup_printf(" of the value's line %d", lines_on + 1);
    return errand_fail(ERRAND_FAILED, "bad JSON at column %ld%s: unexpected %s",
                       g_utf8_strlen(line_start, scanner->at - line_start) + 1,
                       lines_on ? further : "", rest);
}

errand_status json_check_start(const char *text, size_t size) {
    struct json_scanner scanner = {text, .end = text + size};
    if (json_scan_text(&scanner) || (scanner.at == scanner.end && scanner.depth <= JSON_DEPTH_MAX))
        return ERRAND_OK;
    return refuse_syntax(&scanner, text);
}

static errand_status take_member(const struct search *search, enum field field, GString *out) {
    struct json_span value = search->found[field];
    const char *problem = NULL;
    if (!value.start)
        problem = "is missing";
    else if (search->is_ambiguous[field])
        problem = "is there twice, with different values";
    else if (strchr("{[n", *value.start))
        problem = "is not a string or a number";
    else if (*value.start != '"')
        g_string_append_len(g_string_truncate(out, 0), value.start, value.end - value.start);
    else if (!unquote(value, out))
        problem = "holds a NUL or half a character";
    else if (out->len == 0)
        problem = "is empty";
    if (!problem)
        return ERRAND_OK;
    g_autofree char *quoted = format_quoted(search->names[field]);
    return errand_fail(ERRAND_FAILED, "the field %s %s", quoted, problem);
}

errand_status json_scan(struct row *row, const char *const names[FIELD_COUNT],
                        GString *const values[FIELD_COUNT]) {
    struct search search = {.names = names};
    struct json_scanner scanner = {row->payload, row->payload + row->size, note_member,
                                   .context = &search};
    if (!json_scan_text(&scanner))
        return refuse_syntax(&scanner, row->payload);

    errand_status status = ERRAND_OK;
    for (int i = 0; status == ERRAND_OK && i < FIELD_COUNT; i++) {
        status = names[i] ? take_member(&search, i, values[i]) : ERRAND_OK;
        row->fields[i] = names[i] ? values[i]->str : NULL;
    }
    return status;
}
