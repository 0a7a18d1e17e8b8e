#include "text/format.h"

#include "text/units.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

enum { QUOTED_MAX = 80 };

char *format_duration(int64_t ms) {
    if (ms <= 0)
        return g_strdup("0s");
    const struct unit *unit = &duration_units[1]; /* days read better than weeks */
    while (unit->ms > ms)
        unit++;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64 "%s", ms / unit->ms, unit->name);
    int64_t rest = ms % unit->ms;
    if (unit->ms > SECOND_MS && rest >= unit[1].ms)
        g_string_append_printf(text, "%" PRId64 "%s", rest / unit[1].ms, unit[1].name);
    else if (unit->ms == SECOND_MS && rest > 0)
        g_string_append_printf(text, "%dms", (int)rest);
    return g_string_free(text, FALSE);
}

char *format_time(int64_t unix_ms) {
    int ms = (int)((unix_ms % SECOND_MS + SECOND_MS) % SECOND_MS);
    time_t seconds = unix_ms / SECOND_MS - (unix_ms % SECOND_MS < 0);
    struct tm fields;
    char text[64];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &fields));
    return g_strdup_printf("%s.%03dZ", text, ms);
}

/* Sets `character` and returns its length in bytes; 0 if the bytes are not UTF-8. */
static size_t read_character(const char *text, const char *end, gunichar *character) {
    *character = (unsigned char)*text;
    if (*character < 0x80)
        return 1;
    *character = g_utf8_get_char_validated(text, end - text);
    return g_unichar_validate(*character) ? (size_t)(g_utf8_next_char(text) - text) : 0;
}

static bool append_common_escape(GString *out, gunichar character) {
    const char *escape = character == '\n'   ? "\\n"
                         : character == '\r' ? "\\r"
                         : character == '\t' ? "\\t"
                                             : NULL;
    if (escape)
        g_string_append(out, escape);
    return escape != NULL;
}

/* Controls, line separators, and the marks that reorder what follows them. */
static bool acts_on_display(gunichar character) {
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *format_safe(const char *text, gssize size, size_t limit) {
    const char *end = text + (size < 0 ? strlen(text) : (size_t)size);
    GString *out = g_string_new(NULL);
    for (size_t count = 0; text < end && (limit == 0 || count < limit); count++) {
        gunichar character;
        size_t length = read_character(text, end, &character);
        if (length > 0 && !acts_on_display(character))
            g_string_append_len(out, text, (gssize)length);
        else if (length > 1)
            g_string_append_printf(out, "\\u%04x", character);
        else if (!append_common_escape(out, character))
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text);
        text += MAX(length, 1);
    }
    if (text < end)
        g_string_append(out, "...");
    return g_string_free(out, FALSE);
}

char *format_quoted(const char *text) {
    g_autofree char *safe = format_safe(text, -1, QUOTED_MAX);
    return g_strconcat("\"", safe, "\"", NULL);
}

static bool is_plain_in_json(unsigned char byte) {
    return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
}

void format_json_string(GString *out, const char *text, gssize size) {
    if (!text) {
        g_string_append(out, "null");
        return;
    }
    const char *end = text + (size < 0 ? strlen(text) : (size_t)size);
    const char *unwritten = text;
    g_string_append_c(out, '"');
    while (text < end) {
        if (is_plain_in_json(*text)) {
            text++;
            continue;
        }
        gunichar character;
        size_t length = read_character(text, end, &character);
        if (length > 1 && !acts_on_display(character)) {
            text += length;
            continue;
        }
        g_string_append_len(out, unwritten, text - unwritten);
        if (character == '"' || character == '\\')
            g_string_append(out, character == '"' ? "\\\"" : "\\\\");
        else if (!append_common_escape(out, character))
            g_string_append_printf(out, "\\u%04x", length > 0 ? character : 0xfffd);
        text += MAX(length, 1);
        unwritten = text;
    }
    g_string_append_len(out, unwritten, end - unwritten);
    g_string_append_c(out, '"');
}

void format_json_bytes(GString *out, const char *name, const char *bytes, size_t size) {
    g_string_append(g_string_append(out, ",\""), name);
    if (g_utf8_validate_len(bytes, size, NULL)) {
        format_json_string(g_string_append(out, "\":"), bytes, (gssize)size);
    } else {
        g_autofree char *encoded = g_base64_encode((const guchar *)bytes, size);
        format_json_string(g_string_append(out, "_base64\":"), encoded, -1);
    }
}
