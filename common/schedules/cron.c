#include "schedules/cron.h"

#include "text/format.h"
#include "text/parse.h"

#include <string.h>
#include <time.h>

enum {
    MINUTE_S = 60,
    DAY_S = 24 * 60 * MINUTE_S,
    ALL_HOURS = (1 << 24) - 1,
};

enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, FIELD_COUNT };

struct cron {
    uint64_t allowed[FIELD_COUNT]; /* a bit for each value */
    bool either_day;               /* both day fields are restricted, and one match is enough */
    GTimeZone *zone;
};

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                       "thursday", "friday", "saturday", NULL};

static const struct field {
    const char *name;
    int min, max;
    const char *const *words; /* for the values from `min` on */
} fields[FIELD_COUNT] = {
    {"minute", 0, 59, NULL},  {"hour", 0, 23, NULL},           {"day of month", 1, 31, NULL},
    {"month", 1, 12, months}, {"day of week", 0, 7, weekdays},
};

static const char *expand_shorthand(const char *expression) {
    static const char *const shorthands[][2] = {
        {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
        {"@annually", "0 0 1 1 *"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++)
        if (g_ascii_strcasecmp(expression, shorthands[i][0]) == 0)
            return shorthands[i][1];
    return expression;
}

static errand_status parse_value(const struct field *field, const char *text, int64_t *out) {
    size_t length = strlen(text);
    for (int i = 0; length >= 3 && field->words && field->words[i]; i++) {
        if (g_ascii_strncasecmp(text, field->words[i], length) == 0) {
            *out = field->min + i;
            return ERRAND_OK;
        }
    }
    return parse_integer(text, field->min, field->max, out);
}

/* "*", "5" or "1-5", with or without "/step". Cuts `term` up. */
static errand_status parse_term(const struct field *field, char *term, uint64_t *allowed) {
    int64_t first = field->min, last = field->max, step = 1;
    const char *range = strsep(&term, "/");
    if (term && parse_integer(term, 1, field->max + 1 - field->min, &step) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "the step %s", errand_last_error());

    if (strcmp(range, "*") != 0) {
        char *to = (char *)range;
        const char *from = strsep(&to, "-");
        if (parse_value(field, from, &first) != ERRAND_OK ||
            (to && parse_value(field, to, &last) != ERRAND_OK))
            return ERRAND_INVALID;
        if (!to && !term)
            last = first;
        if (field == &fields[WEEKDAY] && last == 0 && first > 0)
            last = 7; /* fri-sun */
        if (first > last)
            return errand_fail(ERRAND_INVALID, "the range %s-%s runs backwards", from, to);
    }
    for (int value = 0; value <= last; value++)
        if (value >= first && (value - first) % step == 0)
            *allowed |= UINT64_C(1) << value;
    return ERRAND_OK;
}

static bool allows(const struct cron *cron, int field, int value) {
    return cron->allowed[field] >> value & 1;
}

static bool ever_fires(const struct cron *cron) {
    for (int month = 1; month <= 12; month++)
        for (int day = 1; day <= g_date_get_days_in_month(month, 2000); day++)
            if (allows(cron, MONTH, month) && (cron->either_day || allows(cron, DAY, day)))
                return true;
    return false;
}

static errand_status parse_expression(const char *expression, struct cron *cron) {
    g_autofree char *copy = g_strdup(expand_shorthand(expression));
    char *words[FIELD_COUNT + 1], *rest = NULL;
    for (int i = 0; i <= FIELD_COUNT; i++)
        words[i] = strtok_r(i == 0 ? copy : NULL, " \t\n", &rest);
    if (!words[WEEKDAY] || words[FIELD_COUNT])
        return errand_fail(ERRAND_INVALID, "write five fields (minute, hour, day of month, month, "
                                           "day of week), or @hourly, @daily, @weekly, @monthly "
                                           "or @yearly");
    cron->either_day = words[DAY][0] != '*' && words[WEEKDAY][0] != '*';
    for (int i = 0; i < FIELD_COUNT; i++)
        while (words[i])
            if (parse_term(&fields[i], strsep(&words[i], ","), &cron->allowed[i]) != ERRAND_OK)
                return errand_fail(ERRAND_INVALID, "in the %s, %s", fields[i].name,
                                   errand_last_error());
    cron->allowed[WEEKDAY] |= allows(cron, WEEKDAY, 7); /* both 0 and 7 are Sunday */
    if (!ever_fires(cron))
        return errand_fail(ERRAND_INVALID, "it never fires, since no such month has such a day");
    return ERRAND_OK;
}

/* GLib also takes paths and POSIX rules, in which "UTC+9" is nine hours behind UTC. */
static GTimeZone *find_zone(const char *name) {
    const char *letters = G_CSET_A_2_Z G_CSET_a_2_z;
    const char *allowed = strchr(name, '/') ? G_CSET_A_2_Z G_CSET_a_2_z "0123456789/_+-" : letters;
    if (!g_ascii_isupper(*name) || name[strspn(name, allowed)])
        return NULL;
    return g_time_zone_new_identifier(name);
}

errand_status cron_create(const char *expression, const char *zone, struct cron **out) {
    struct cron cron = {0};
    if (parse_expression(expression, &cron) != ERRAND_OK) {
        g_autofree char *quoted = format_quoted(expression);
        return errand_fail(ERRAND_INVALID, "bad cron expression %s: %s", quoted,
                           errand_last_error());
    }
    cron.zone = find_zone(zone ? zone : "UTC");
    if (!cron.zone) {
        g_autofree char *quoted = format_quoted(zone);
        return errand_fail(ERRAND_INVALID,
                           "unknown time zone %s; use a name from tzdata, such as Asia/Seoul",
                           quoted);
    }
    *out = g_memdup2(&cron, sizeof cron);
    return ERRAND_OK;
}

void cron_destroy(struct cron *cron) {
    if (!cron)
        return;
    g_time_zone_unref(cron->zone);
    g_free(cron);
}

/* What the zone's clocks show at a Unix time, counted as if it were UTC. */
static time_t local_time(const struct cron *cron, time_t time) {
    int interval = g_time_zone_find_interval(cron->zone, G_TIME_TYPE_UNIVERSAL, time);
    return time + g_time_zone_get_offset(cron->zone, interval);
}

static bool matches_day(const struct cron *cron, time_t local) {
    struct tm date;
    gmtime_r(&local, &date);
    bool day = allows(cron, DAY, date.tm_mday), weekday = allows(cron, WEEKDAY, date.tm_wday);
    return allows(cron, MONTH, date.tm_mon + 1) &&
           (cron->either_day ? day || weekday : day && weekday);
}

static bool matches(const struct cron *cron, time_t local) {
    int minutes = (int)((local % DAY_S + DAY_S) % DAY_S / MINUTE_S);
    return allows(cron, MINUTE, minutes % 60) && allows(cron, HOUR, minutes / 60) &&
           matches_day(cron, local);
}

/* True while the clocks, having gone back, show a time for the second time. */
static bool is_repeated(const struct cron *cron, time_t time) {
    time_t local = local_time(cron, time);
    time_t set_back = local_time(cron, time - DAY_S) + DAY_S - local;
    return set_back > 0 && local_time(cron, time - set_back) == local;
}

/* A schedule for every hour just follows the clock. One that names its hours fires once for each
 * time of day: a repeated time on its first pass, and a skipped one as the clocks jump. */
static bool fires_at(const struct cron *cron, time_t time) {
    time_t local = local_time(cron, time);
    if (cron->allowed[HOUR] == ALL_HOURS)
        return matches(cron, local);
    for (time_t passed = local_time(cron, time - MINUTE_S) + MINUTE_S; passed <= local;
         passed += MINUTE_S)
        if (matches(cron, passed))
            return !is_repeated(cron, time);
    return false;
}

int64_t schedule_next_ms(const struct schedule_settings *schedule, int64_t after_ms) {
    const struct cron *cron = schedule->cron;
    if (!cron)
        return (after_ms / schedule->every_ms + 1) * schedule->every_ms;

    time_t time = (after_ms / 1000 / MINUTE_S + 1) * MINUTE_S;
    while (!fires_at(cron, time)) {
        time_t local = local_time(cron, time);
        bool is_near = matches_day(cron, local) || matches_day(cron, local + DAY_S);
        time += is_near ? MINUTE_S : DAY_S / 2;
    }
    return (int64_t)time * 1000;
}
