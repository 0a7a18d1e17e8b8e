#include "text/trace.h"

#include <glib.h>
#include <string.h>

#define SPACES " \t"

/* Where a traceparent's fields start. */
enum { TRACE_ID_AT = 3, PARENT_ID_AT = 36, FLAGS_AT = 53 };

/* The specification's limits for a tracestate. */
enum {
    MEMBERS_MAX = 32,
    KEY_MAX = 256,
    VALUE_MAX = 256,
    LONG_MEMBER = 128, /* longer ones are the first to go when the list is cut */
};

const char *traceparent_fault(const char *text) {
    static const char form[] = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
    static const char malformed[] = "is not four fields of 2, 32, 16 and 2 lower-case hexadecimal "
                                    "digits, joined by dashes";
    text += strspn(text, SPACES);
    for (size_t i = 0; i < TRACEPARENT_LENGTH; i++)
        if (form[i] == 'x' ? !g_ascii_isxdigit(text[i]) || g_ascii_isupper(text[i])
                           : text[i] != '-')
            return malformed;
    const char *rest = text + TRACEPARENT_LENGTH;
    bool has_later_fields = *rest == '-' && !g_str_has_prefix(text, "00");
    if (!has_later_fields && rest[strspn(rest, SPACES)])
        return malformed;
    if (g_str_has_prefix(text, "ff"))
        return "has the version ff, which is forbidden";
    if (text[TRACE_ID_AT + strspn(text + TRACE_ID_AT, "0")] == '-')
        return "has a trace id of all zeros, which is forbidden";
    if (text[PARENT_ID_AT + strspn(text + PARENT_ID_AT, "0")] == '-')
        return "has a parent id of all zeros, which is forbidden";
    return NULL;
}

static const char *normalize_parent(const char *text, char *room) {
    if (g_str_has_prefix(text, "00") && !text[TRACEPARENT_LENGTH])
        return text;
    g_strlcpy(room, text + strspn(text, SPACES), TRACEPARENT_LENGTH + 1);
    /* Of a later version's flags, only the lowest bit, "sampled", has a known meaning. */
    if (!g_str_has_prefix(room, "00")) {
        room[0] = room[1] = room[FLAGS_AT] = '0';
        room[FLAGS_AT + 1] = g_ascii_xdigit_value(room[FLAGS_AT + 1]) & 1 ? '1' : '0';
    }
    return room;
}

struct member {
    const char *text; /* "key=value", with no NUL after it */
    size_t size, key_size;
};

static bool is_well_formed(struct member member) {
    size_t value_at = member.key_size + 1;
    if (!g_ascii_isalnum(*member.text) || member.key_size > KEY_MAX || value_at >= member.size ||
        member.text[member.key_size] != '=' || member.size - value_at > VALUE_MAX)
        return false;
    for (size_t i = value_at; i < member.size; i++)
        if (!g_ascii_isprint(member.text[i]) || member.text[i] == '=')
            return false;
    return true;
}

static bool repeats_key(struct member member, const struct member *earlier, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (earlier[i].key_size == member.key_size &&
            memcmp(earlier[i].text, member.text, member.key_size) == 0)
            return true;
    return false;
}

static size_t read_members(const char *text, struct member members[MEMBERS_MAX]) {
    size_t count = 0;
    while (*(text += strspn(text, SPACES ",")) && count < MEMBERS_MAX) {
        struct member member = {text, strcspn(text, ","),
                                strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-*/@")};
        text += member.size;
        while (strchr(SPACES, member.text[member.size - 1]))
            member.size--;
        if (is_well_formed(member) && !repeats_key(member, members, count))
            members[count++] = member;
    }
    return count;
}

/* Sets the size of each member that has to go to 0: long ones first, and each time the last. */
static void cut_to_limit(struct member *members, size_t count) {
    size_t total = 0; /* with a comma or the NUL after each */
    for (size_t i = 0; i < count; i++)
        total += members[i].size + 1;
    static const size_t spared_sizes[] = {LONG_MEMBER, 0};
    for (size_t round = 0; round < G_N_ELEMENTS(spared_sizes); round++) {
        for (size_t i = count; i-- > 0 && total > ERRAND_TRACESTATE_MAX + 1;) {
            if (members[i].size > spared_sizes[round]) {
                total -= members[i].size + 1;
                members[i].size = 0;
            }
        }
    }
}

static const char *normalize_state(const char *text, char *room) {
    struct member members[MEMBERS_MAX];
    size_t count = read_members(text, members);
    cut_to_limit(members, count);
    char *end = room;
    for (size_t i = 0; i < count; i++) {
        if (members[i].size > 0) {
            end = mempcpy(end, members[i].text, members[i].size);
            *end++ = ',';
        }
    }
    if (end == room)
        return NULL;
    end[-1] = '\0';
    return strcmp(text, room) == 0 ? text : room;
}

void trace_normalize(const char **parent, const char **state, struct trace_room *room) {
    bool is_valid = *parent && !traceparent_fault(*parent);
    *parent = is_valid ? normalize_parent(*parent, room->parent) : NULL;
    *state = is_valid && *state ? normalize_state(*state, room->state) : NULL;
}
