#include "text/parse.h"

#include "text/format.h"
#include "text/suggest.h"
#include "text/units.h"

#include <inttypes.h>
#include <string.h>

#define DURATION_MAX_MS (36525 * DAY_MS)
#define RATE_PERIOD_MAX_MS (366 * DAY_MS)
#define RATE_COUNT_MAX 1000000000
#define SIZE_MAX_BYTES (INT64_C(1) << 50)

static errand_status refuse(const char *text, const char *why) {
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
    return refuse(text, why);
}

errand_status parse_boolean(const char *text, bool *out) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *out = i % 2;
            return ERRAND_OK;
        }
    }
    return refuse(text, "is neither true nor false");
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
    return errand_fail(ERRAND_INVALID, "unknown %s %s (choose from %s)%s", what, quoted, all, hint);
}

/* Reads a number such as "1.5", and moves past it and the spaces after it. */
static bool read_number(const char **cursor, double *amount) {
    size_t digits = strspn(*cursor, "0123456789.");
    g_autofree char *number = g_strndup(*cursor, digits);
    char *end;
    *amount = g_ascii_strtod(number, &end);
    *cursor += digits + strspn(*cursor + digits, " ");
    return digits > 0 && !*end;
}

/* Reads one number and its unit, such as "1.5s", and moves past them. */
static bool read_term(const char **cursor, double *ms) {
    double amount;
    if (!read_number(cursor, &amount))
        return false;

    const char *name = *cursor;
    size_t length = strcspn(name, "0123456789 ");
    for (size_t i = 0; i < G_N_ELEMENTS(duration_units); i++) {
        const struct unit *unit = &duration_units[i];
        if (strlen(unit->name) == length && memcmp(unit->name, name, length) == 0) {
            *ms = amount * (double)unit->ms;
            *cursor = name + length + strspn(name + length, " ");
            return true;
        }
    }
    return false;
}

errand_status parse_duration(const char *text, int64_t *out_ms) {
    double total = 0;
    const char *cursor = strcmp(text, "0") == 0 ? "0s" : text;
    do {
        double ms;
        if (!read_term(&cursor, &ms))
            return refuse(text, "is not a duration such as 250ms, 10s, 5m, 1h30m or 7d");
        total += ms;
    } while (*cursor);

    if (total > (double)DURATION_MAX_MS)
        return refuse(text, "is longer than the limit of a hundred years");
    if (total > 0 && total < 1)
        return refuse(text, "is shorter than a millisecond");
    int64_t whole = (int64_t)total;
    *out_ms = whole + (total - (double)whole >= 0.5);
    return ERRAND_OK;
}

errand_status parse_rate(const char *text, int64_t *count, int64_t *per_ms) {
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    if (g_strv_length(parts) == 2) {
        const char *unit = g_strstrip(parts[1]);
        g_autofree char *period = g_strconcat(g_ascii_isalpha(*unit) ? "1" : "", unit, NULL);
        int64_t jobs = 0, ms = 0;
        if (parse_integer(g_strstrip(parts[0]), 1, RATE_COUNT_MAX, &jobs) == ERRAND_OK &&
            parse_duration(period, &ms) == ERRAND_OK && ms > 0 && ms <= RATE_PERIOD_MAX_MS) {
            *count = jobs;
            *per_ms = ms;
            return ERRAND_OK;
        }
    }
    return refuse(text, "is not a rate such as 100/s, 5/m or 3/10s, over at most a year");
}

/* The power of 1,024 that "B", "K", "KB", "Ki", "KiB", "M", ... stands for; or -1. */
static int size_power(const char *unit) {
    static const char prefixes[] = "kmgt";
    static const char *const endings[] = {"", "b", "i", "ib", NULL};
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    if (!*lower || strcmp(lower, "b") == 0)
        return 0;
    const char *prefix = strchr(prefixes, *lower);
    return prefix && g_strv_contains(endings, lower + 1) ? (int)(prefix - prefixes) + 1 : -1;
}

errand_status parse_size(const char *text, int64_t *out_bytes) {
    double amount;
    int power = -1;
    const char *unit = text;
    if (read_number(&unit, &amount))
        power = size_power(unit);
    if (power < 0)
        return refuse(text, "is not a size such as 512KB, 256MB or 2GB");
    double bytes = amount * (double)(INT64_C(1) << (10 * power));
    if (bytes > (double)SIZE_MAX_BYTES)
        return refuse(text, "is over the limit of 1024TB");
    *out_bytes = (int64_t)bytes;
    return ERRAND_OK;
}

errand_status parse_time(const char *text, int64_t *out_ms) {
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (!time)
        return refuse(text, "is not an ISO 8601 time with a zone, such as "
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
