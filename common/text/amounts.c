/* The parsers of text/parse.h for numbers that have a unit. */
#include "text/parse.h"

#include "text/units.h"

#include <glib.h>
#include <string.h>

#define DURATION_MAX_MS (36525 * DAY_MS)
#define RATE_PERIOD_MAX_MS (366 * DAY_MS)
#define RATE_COUNT_MAX 1000000000
#define SIZE_MAX_BYTES (INT64_C(1) << 50)

/* Reads a number such as "1.5", and moves past it and the spaces after it. */
static bool read_number(const char **cursor, double *amount) {
    size_t digits = strspn(*cursor, "0123456789.");
    g_autofree char *number = g_strndup(*cursor, digits);
    char *end;
    *amount = g_ascii_strtod(number, &end);
    *cursor += digits + strspn(*cursor + digits, " ");
    return digits > 0 && !*end;
}

/* 0 if it is no unit. A lone "M" is none, as it may mean months. */
static int64_t unit_ms(const char *name, size_t length) {
    static const struct unit longer_names[] = {
        {"week", WEEK_MS},  {"wk", WEEK_MS},       {"day", DAY_MS},    {"hour", HOUR_MS},
        {"hr", HOUR_MS},    {"minute", MINUTE_MS}, {"min", MINUTE_MS}, {"second", SECOND_MS},
        {"sec", SECOND_MS}, {"millisecond", 1},    {"milli", 1},       {"msec", 1},
    };
    g_autofree char *lower = g_ascii_strdown(name, (gssize)length);
    if (length == 1 && *name == 'M')
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(duration_units); i++)
        if (strcmp(lower, duration_units[i].name) == 0)
            return duration_units[i].ms;
    if (g_str_has_suffix(lower, "s"))
        lower[length - 1] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(longer_names); i++)
        if (strcmp(lower, longer_names[i].name) == 0)
            return longer_names[i].ms;
    return 0;
}

/* Reads one number and its unit, such as "1.5s", and moves past them. */
static bool read_term(const char **cursor, double *ms) {
    double amount;
    if (!read_number(cursor, &amount))
        return false;
    size_t length = strcspn(*cursor, "0123456789 ");
    int64_t unit = unit_ms(*cursor, length);
    *ms = amount * (double)unit;
    *cursor += length + strspn(*cursor + length, " ");
    return unit > 0;
}

/* ISO 8601's "P1DT30M", which Spring also takes, as "1D30m". Before the T, an M is months. */
static char *without_iso_marks(const char *text) {
    if (g_ascii_toupper(*text) != 'P')
        return g_strdup(text);
    g_autofree char *date = g_ascii_strup(text + 1, -1);
    char *time = strchr(date, 'T');
    if (time)
        *time++ = '\0';
    return g_strconcat(date, time ? g_strdelimit(time, "M", 'm') : "", NULL);
}

errand_status parse_duration(const char *text, int64_t *out_ms) {
    g_autofree char *plain = without_iso_marks(strcmp(text, "0") == 0 ? "0s" : text);
    const char *cursor = plain;
    double total = 0;
    if (*text && !text[strspn(text, G_CSET_DIGITS ".")] && strcmp(text, "0") != 0)
        return parse_refuse(text, "is not a duration, since it has no unit: add ms, s, m, h or d");
    do {
        double ms;
        if (!read_term(&cursor, &ms))
            return parse_refuse(text, "is not a duration such as 250ms, 10s, 5m, 1h30m or 7d");
        total += ms;
    } while (*cursor);

    if (total > (double)DURATION_MAX_MS)
        return parse_refuse(text, "is longer than the limit of a hundred years");
    if (total > 0 && total < 1)
        return parse_refuse(text, "is shorter than a millisecond");
    int64_t whole = (int64_t)total;
    *out_ms = whole + (total - (double)whole >= 0.5);
    return ERRAND_OK;
}

errand_status parse_rate(const char *text, int64_t *count, int64_t *per_ms) {
    g_auto(GStrv) parts = g_strsplit(text, strstr(text, " per ") ? " per " : "/", 2);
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
    return parse_refuse(text, "is not a rate such as 100/s, 5/m or 3/10s, over at most a year");
}

/* The power of 1,024 that "B", "K", "KB", "Ki", "KiB", "M", ... stands for; or -1. */
static int size_power(const char *unit) {
    static const char prefixes[] = "kmgt";
    static const char *const endings[] = {"", "b", "i", "ib", NULL};
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    if (strcmp(lower, "b") == 0)
        return 0;
    const char *prefix = *lower ? strchr(prefixes, *lower) : NULL;
    return prefix && g_strv_contains(endings, lower + 1) ? (int)(prefix - prefixes) + 1 : -1;
}

errand_status parse_size(const char *text, int64_t *out_bytes) {
    double amount;
    int power = -1;
    const char *unit = text;
    if (read_number(&unit, &amount))
        power = size_power(unit);
    if (power < 0)
        return parse_refuse(text, "is not a size with its unit, such as 512KB, 256MB or 2GB");
    double bytes = amount * (double)(INT64_C(1) << (10 * power));
    if (bytes > (double)SIZE_MAX_BYTES)
        return parse_refuse(text, "is over the limit of 1024TB");
    *out_bytes = (int64_t)bytes;
    return ERRAND_OK;
}
