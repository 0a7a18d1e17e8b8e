/* Between values it steps from place to place at each bracket, comma and colon. Each value is
 * gathered whole, and json.c checks it. With --rows-in, the other members are passed over. */
#include "input/document.h"

#include "input/extent.h"
#include "input/json.h"
#include "text/format.h"

#include <errand/job.h>

#include <string.h>

/* What may come next between values. */
enum place {
    AT_START,
    AMONG_VALUES,
    AT_FIRST_ELEMENT,
    AT_ELEMENT,
    AFTER_ELEMENT,
    AFTER_ARRAY,
    AT_NAME, /* the rest are in the object of --rows-in */
    AFTER_NAME,
    AT_MEMBER,
    AFTER_MEMBER,
};

struct document {
    const struct reader_options *options;
    struct row_sink sink;
    GString *fields[FIELD_COUNT];
    enum place place;
    int64_t line, value_line; /* the second is 0 between values */

    GString *value;
    struct extent extent;

    bool is_wanted_member, has_found_member;
    char *list_member; /* of the first value, if that may be a wrapper; the value is then held */
    GString *held;
    int64_t held_line;
};

struct document *document_create(const struct reader_options *options, struct row_sink sink,
                                 int64_t first_line) {
    struct document *document = g_new(struct document, 1);
    *document = (struct document){options, sink, .line = first_line, .value = g_string_new(NULL),
                                  .held = g_string_new(NULL)};
    for (int i = 0; i < FIELD_COUNT; i++)
        document->fields[i] = g_string_new(NULL);
    return document;
}

void document_destroy(struct document *document) {
    if (!document)
        return;
    for (int i = 0; i < FIELD_COUNT; i++)
        g_string_free(document->fields[i], TRUE);
    g_string_free(document->value, TRUE);
    g_string_free(document->held, TRUE);
    g_free(document->list_member);
    g_free(document);
}

static errand_status emit(struct document *document, const GString *value, int64_t line) {
    struct row row = {value->str, value->len, .line = line};
    const char *const *names = document->options->field_names;
    bool needs_scan = !document->sink.was_checked || names[FIELD_KEY] || names[FIELD_UNIQUE];
    errand_status status = needs_scan ? json_scan(&row, names, document->fields) : ERRAND_OK;
    if (status == ERRAND_OK)
        status = document->sink.take(&row, document->sink.context);
    if (status != ERRAND_OK)
        document->value_line = line;
    return status;
}

static errand_status take_value(struct document *document) {
    GString *value = document->value;
    int64_t line = document->value_line;
    enum place place = document->place;
    document->value_line = 0;
    if (place == AT_NAME || place == AT_MEMBER) {
        document->is_wanted_member =
            place == AT_NAME && json_spells(value->str, value->len, document->options->rows_in);
        document->place++;
        return ERRAND_OK;
    }
    document->place = place <= AMONG_VALUES ? AMONG_VALUES : AFTER_ELEMENT;
    if (place == AT_START && !document->options->is_format_given &&
        (document->list_member = json_find_list(value->str, value->len))) {
        g_string_append_len(document->held, value->str, (gssize)value->len);
        document->held_line = line;
        return ERRAND_OK;
    }
    return emit(document, value, line);
}

static errand_status refuse_long_value(const struct document *document) {
    errand_status status = json_check_start(document->value->str, document->value->len);
    if (status != ERRAND_OK)
        return status;
    return errand_fail(ERRAND_TOO_LARGE, "the value is over the payload limit of %d bytes%s",
                       ERRAND_PAYLOAD_MAX,
                       document->place == AT_START
                           ? "; if one of its members lists the jobs, name that with --rows-in"
                           : "");
}

static errand_status read_value(struct document *document, const char **at, const char *end) {
    const char *stop = extent_find_end(&document->extent, &document->line, *at, end);
    if (document->place != AT_MEMBER)
        g_string_append_len(document->value, *at, (stop ? stop : end) - *at);
    *at = stop ? stop : end;
    if (document->value->len > ERRAND_PAYLOAD_MAX)
        return refuse_long_value(document);
    return stop ? take_value(document) : ERRAND_OK;
}

/* The place after the bracket, comma or colon `c`; the same place if it cannot stand here. */
static enum place step(const struct document *document, char c) {
    bool is_wrapped = document->options->rows_in;
    enum place after_list = is_wrapped ? AFTER_MEMBER : AFTER_ARRAY;
    switch (document->place) {
    case AT_START:
    case AFTER_ARRAY:
        return c != (is_wrapped ? '{' : '[') ? document->place
               : is_wrapped                  ? AT_NAME
                                             : AT_FIRST_ELEMENT;
    case AT_FIRST_ELEMENT:
        return c == ']' ? after_list : AT_FIRST_ELEMENT;
    case AFTER_ELEMENT:
        return c == ',' ? AT_ELEMENT : c == ']' ? after_list : AFTER_ELEMENT;
    case AFTER_NAME:
        return c == ':' ? AT_MEMBER : AFTER_NAME;
    case AT_MEMBER:
        return c == '[' && document->is_wanted_member ? AT_FIRST_ELEMENT : AT_MEMBER;
    case AFTER_MEMBER:
        return c == ',' ? AT_NAME : c == '}' ? AFTER_ARRAY : AFTER_MEMBER;
    default:
        return document->place;
    }
}

static errand_status refuse_missing_list(const struct document *document) {
    g_autofree char *name = format_quoted(document->options->rows_in);
    return errand_fail(ERRAND_FAILED, "--rows-in needs an object whose member %s is an array",
                       name);
}

static errand_status begin_value(struct document *document, const char *at, const char *end) {
    enum place place = document->place;
    if (document->options->rows_in && (place == AT_START || (place == AT_NAME && *at == '}')))
        return refuse_missing_list(document);
    if (place == AFTER_ELEMENT || place == AFTER_ARRAY || place == AFTER_NAME ||
        place == AFTER_MEMBER || strchr(",]}", *at) || (place == AT_NAME && *at != '"')) {
        g_autofree char *rest = format_safe(at, MIN(end - at, 1), 0);
        return errand_fail(ERRAND_FAILED, "bad JSON: unexpected %s", rest);
    }
    document->value_line = document->line;
    g_string_truncate(document->value, 0);
    if (!document->list_member)
        return ERRAND_OK;
    g_clear_pointer(&document->list_member, g_free); /* it is one of several, so it is a job */
    return emit(document, document->held, document->held_line);
}

static errand_status read_between(struct document *document, const char **at, const char *end) {
    if (g_ascii_isspace(**at)) {
        document->line += *(*at)++ == '\n';
        return ERRAND_OK;
    }
    if (document->place == AFTER_ARRAY && !document->options->rows_in &&
        !document->options->is_format_given)
        return errand_fail(ERRAND_FAILED,
                           "more follows the first array; give --format jsonl for a job "
                           "per line, or --format json for a job per element of each array");
    enum place next = step(document, **at);
    if (next == document->place)
        return begin_value(document, *at, end);
    if (next == AFTER_ARRAY && document->options->rows_in && !document->has_found_member)
        return refuse_missing_list(document);
    document->has_found_member =
        next == AT_FIRST_ELEMENT || (document->has_found_member && next != AFTER_ARRAY);
    document->place = next;
    ++*at;
    return ERRAND_OK;
}

errand_status document_feed(struct document *document, const char *text, size_t size) {
    errand_status status = ERRAND_OK;
    for (const char *end = text + size; status == ERRAND_OK && text < end;)
        status = document->value_line ? read_value(document, &text, end)
                                      : read_between(document, &text, end);
    return status;
}

errand_status document_end(struct document *document) {
    errand_status status = document->value_line ? take_value(document) : ERRAND_OK;
    if (status != ERRAND_OK)
        return status;
    if (document->list_member) {
        document->value_line = document->held_line;
        return errand_fail(ERRAND_FAILED,
                           "this is one object that holds a list; give --rows-in %s for a "
                           "job per element of it, or --format json for one job",
                           document->list_member);
    }
    if (document->place > AMONG_VALUES && document->place != AFTER_ARRAY)
        return errand_fail(ERRAND_FAILED,
                           "bad JSON: the input ends before its array or object does");
    return ERRAND_OK;
}

int64_t document_line(const struct document *document) {
    return document->value_line ? document->value_line : document->line;
}
