#include "handlers/reply.h"

#include "handlers/lines.h"

#include <string.h>

/* Each try may read to the end of the line, so there are only so many. */
enum { STARTS_TRIED = 16 };

static const char *const names[MEMBER_COUNT] = {
    "\"give_up\"",       "\"retry_after\"", "\"error\"", "\"result\"",
    "\"result_base64\"", "\"progress\"",    "\"note\"",  "\"id\"",
};

static const char *const log_names[] = {
    "\"level\"", "\"levelname\"", "\"severity\"",  "\"msg\"",
    "\"event\"", "\"time\"",      "\"timestamp\"",
};

static bool starts_with(const char *at, const char *end, const char *text) {
    size_t size = strlen(text);
    return (size_t)(end - at) >= size && memcmp(at, text, size) == 0;
}

static const char *skip(const char *at, const char *end, const char *characters) {
    while (at < end && *at && strchr(characters, *at))
        at++;
    return at;
}

/* MEMBER_COUNT if no such name is written at `at`. */
static enum member member_at(const char *at, const char *end) {
    enum member member = MEMBER_COUNT;
    while (member-- > 0)
        if (starts_with(at, end, names[member]))
            return member;
    return MEMBER_COUNT;
}

/* An id has nothing that needs an escape. */
static void read_id(struct reply *reply, const char *at, const char *end) {
    const char *quote = at < end && *at == '"' ? memchr(at + 1, '"', end - at - 1) : NULL;
    reply->id = (errand_id){0};
    if (quote && (size_t)(quote - at) <= sizeof reply->id.text)
        memcpy(reply->id.text, at + 1, quote - at - 1);
}

static void note_member(struct json_span name, struct json_span value, void *context) {
    struct reply *reply = context;
    enum member member = member_at(name.start, name.end);
    bool is_failure = member == MEMBER_GIVE_UP || member == MEMBER_ERROR;
    for (size_t i = 0; member == MEMBER_COUNT && i < G_N_ELEMENTS(log_names); i++)
        reply->has_log_member |= starts_with(name.start, name.end, log_names[i]);
    if (member == MEMBER_COUNT)
        reply->has_other_member = true;
    else if (member == MEMBER_ID)
        read_id(reply, value.start, value.end);
    else if (*value.start != 'n' && !(is_failure && *value.start == 'f')) /* null, false */
        reply->members[member] = value;
}

struct partial_scan {
    struct reply *reply;
    const char *read_to; /* the end of the last whole member */
};

static void note_whole_member(struct json_span name, struct json_span value, void *context) {
    struct partial_scan *scan = context;
    note_member(name, value, scan->reply);
    scan->read_to = value.end;
}

/* Just past the first quote that has no backslash before it; or `end`. */
static const char *end_of_string(const char *at, const char *end) {
    while (at < end && *at != '"')
        at += *at == '\\' ? 2 : 1;
    return at < end ? at + 1 : end;
}

/* The middle of one long member is missing. The id is before it, or else in the line's tail. */
static bool read_cut(struct reply *reply, const char *end) {
    const char *tail = end - LINE_TAIL;
    if (reply->start >= tail)
        return false;
    struct partial_scan scan = {reply, reply->start + 1};
    json_scan_text(&(struct json_scanner){reply->start, tail, note_whole_member, .context = &scan});
    const char *name = skip(scan.read_to, tail, ", \t");
    enum member member = member_at(name, tail);
    if (member >= MEMBER_PROGRESS)
        return false;
    const char *value = skip(name + strlen(names[member]), tail, ": \t");
    reply->members[member] =
        (struct json_span){value, *value == '"' ? end_of_string(tail, end) : end};
    reply->is_cut = true;
    reply->end = end;

    const char *id = NULL;
    for (const char *at = tail; at < end; at++)
        id = starts_with(at, end, names[MEMBER_ID]) ? at : id;
    if (id && !*reply->id.text)
        read_id(reply, skip(id + strlen(names[MEMBER_ID]), end, ": \t"), end);
    return true;
}

static bool has_outcome(const struct reply *reply) {
    for (enum member member = 0; member < MEMBER_PROGRESS; member++)
        if (reply->members[member].start)
            return true;
    return false;
}

/* Languages with no null write an empty error beside a result. Alone it is a failure with no text.
 */
static void forget_if_empty(struct reply *reply, enum member failure) {
    struct json_span *value = &reply->members[failure];
    if (value->start && starts_with(value->start, value->end, "\"\"") &&
        reply->members[MEMBER_RESULT].start)
        *value = (struct json_span){0};
}

/* False for an object that is part of a larger one, or a bare id that is part of a sentence. */
static bool read_whole(struct reply *reply, const char *end) {
    struct json_scanner scanner = {reply->start, end, note_member, reply, .allows_nan = true};
    if (!json_scan_value(&scanner))
        return false;
    forget_if_empty(reply, MEMBER_ERROR);
    forget_if_empty(reply, MEMBER_GIVE_UP);
    const char *rest = skip(scanner.at, end, " \t");
    reply->end = rest;
    return rest == end || (!strchr(",]}", *rest) && (rest == scanner.at || has_outcome(reply)));
}

bool reply_is_meant(const struct reply *reply) {
    return !reply->has_other_member || (has_outcome(reply) && !reply->has_log_member);
}

bool reply_find(struct reply *reply, const char *line, size_t size, bool is_cut) {
    const char *end = line + size, *at = line;
    for (int tries = 0; tries < STARTS_TRIED && (at = memchr(at, '{', end - at)); at++) {
        if (at > line && member_at(skip(at + 1, end, " \t"), end) == MEMBER_COUNT)
            continue;
        tries++;
        *reply = (struct reply){.start = at};
        bool is_whole = !is_cut || at >= end - LINE_TAIL;
        if ((is_whole ? read_whole(reply, end) : read_cut(reply, end)) && *reply->id.text)
            return true;
    }
    return false;
}
