#include "text/parse.h"

#include "text/format.h"
#include "text/suggest.h"
#include "text/units.h"

#include <inttypes.h>
#include <string.h>

errand_status parse_refuse(const char *text, const char *why) {
    g_autofree char *quoted = format_quoted(text);
    return errand_fail(ERRAND_INVALID, "%s %s", quoted, why);
}

errand_status parse_integer(const char *text, int64_t min, int64_t max, int64_t *out) {
    gint64 value;
    if (g_ascii_string_to_signed(text, 10, min, max, &value, NULL)) {
        *out = value;
        return ERRAND_OK;
    }
    g_autofree char *why =
        g_strdup_printf("is not a whole number from %" PRId64 " to %" PRId64, min, max);
    return parse_refuse(text, why);
}

errand_status parse_boolean(const char *text, bool *out) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *out = i % 2;
            return ERRAND_OK;
        }
    }
    return parse_refuse(text, "is neither true nor false");
}

errand_status parse_choice(const char *what, const char *text, const char *const *choices,
                           int *out) {
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *out = i;
            return ERRAND_OK;
        }
    }
    g_autofree char *quoted = format_quoted(text);
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    g_autofree char *hint = suggest_hint(text, choices);
    return errand_fail(ERRAND_INVALID, "unknown %s %s%s; choose from %s", what, quoted, hint, all);
}

/* GLib wants the seconds, and no space before the zone. */
static char *strict_time(const char *text) {
    g_autofree char *upper = g_ascii_strup(text, -1);
    const char *clock = strpbrk(upper, "T ");
    if (!clock)
        return g_steal_pointer(&upper);
    size_t length = strspn(++clock, G_CSET_DIGITS ":.,");
    bool lacks_seconds = length == strlen("09:00") && clock[2] == ':';
    const char *zone = clock + length + strspn(clock + length, " ");
    if (strcmp(zone, "UTC") == 0)
        zone = "Z";
    if (g_ascii_isdigit(*zone))
        return g_steal_pointer(&upper);
    return g_strdup_printf("%.*s%s%s", (int)(clock + length - upper), upper,
                           lacks_seconds ? ":00" : "", zone);
}

errand_status parse_time(const char *text, int64_t *out_ms) {
    g_autofree char *strict = strict_time(text);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(strict, NULL);
    if (!time)
        return parse_refuse(text, "is not an ISO 8601 time with a zone, such as "
                                  "2030-01-31T09:00:00+09:00 or 2030-01-31T00:00:00Z");
    *out_ms = g_date_time_to_unix(time) * SECOND_MS + g_date_time_get_microsecond(time) / 1000;
    return ERRAND_OK;
}

bool is_blank(const char *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (!g_ascii_isspace(text[i]))
            return false;
    return true;
}
