#include "schedules/expression.h"

#include "text/parse.h"

#include <glib.h>
#include <string.h>

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                       "thursday", "friday", "saturday", NULL};

static const struct {
    const char *name;
    int min, max;
    const char *const *words; /* for the values from `min` on */
} fields[FIELD_COUNT] = {
    {"second", 0, 59, NULL},       {"minute", 0, 59, NULL},  {"hour", 0, 23, NULL},
    {"day of month", 1, 31, NULL}, {"month", 1, 12, months}, {"day of week", 0, 7, weekdays},
};

static const char *expand_shorthand(const char *expression) {
    static const char *const shorthands[][2] = {
        {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
        {"@annually", "0 0 1 1 *"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++)
        if (strcmp(expression, shorthands[i][0]) == 0)
            return shorthands[i][1];
    return expression;
}

/* Spring's week runs from Monday, 1, to Sunday, 7. */
static bool is_spring_weekday(const struct calendar *calendar, enum field field) {
    return calendar->is_spring && field == WEEKDAY;
}

static errand_status parse_value(const struct calendar *calendar, enum field field,
                                 const char *text, int64_t *out) {
    size_t length = strlen(text);
    for (int i = 0; length >= 3 && fields[field].words && fields[field].words[i]; i++) {
        if (strncmp(text, fields[field].words[i], length) == 0) {
            *out = i == 0 && is_spring_weekday(calendar, field) ? 7 : fields[field].min + i;
            return ERRAND_OK;
        }
    }
    return parse_integer(text, fields[field].min, fields[field].max, out);
}

/* "*", "5" or "1-5", with or without "/step". Cuts `term` up. */
static errand_status parse_range(struct calendar *calendar, enum field field, char *term) {
    int64_t first = is_spring_weekday(calendar, field) ? 1 : fields[field].min;
    int64_t last = fields[field].max, step = 1;
    int64_t step_max = calendar->is_spring ? G_MAXINT : last + 1 - first;
    char *to = strsep(&term, "/");
    if (term && parse_integer(term, 1, step_max, &step) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "the step %s", errand_last_error());

    if (strcmp(to, "*") != 0) {
        const char *from = strsep(&to, "-");
        if (parse_value(calendar, field, from, &first) != ERRAND_OK ||
            (to && parse_value(calendar, field, to, &last) != ERRAND_OK))
            return ERRAND_INVALID;
        if (!to && !term)
            last = first;
        if (is_spring_weekday(calendar, field) && to && first == 7)
            first = 0; /* sun-fri */
        if (field == WEEKDAY && last == 0 && first > 0)
            last = 7; /* fri-sun */
        if (first > last)
            return errand_fail(ERRAND_INVALID, "the range %s-%s runs backwards", from, to);
    }
    for (int value = 0; value <= last; value++)
        if (value >= first && (value - first) % step == 0)
            calendar->allowed[field] |= UINT64_C(1) << (field == WEEKDAY ? value % 7 : value);
    return ERRAND_OK;
}

/* If `term` ends with the letter, cuts that off. */
static bool cut_ending(char *term, char letter) {
    size_t length = strlen(term);
    if (length == 0 || term[length - 1] != letter)
        return false;
    term[length - 1] = '\0';
    return true;
}

static errand_status parse_day(struct calendar *calendar, char *term) {
    int64_t number = 0;
    if (cut_ending(term, 'w')) {
        if (strcmp(term, "l") != 0 && parse_value(calendar, DAY, term, &number) != ERRAND_OK)
            return errand_fail(ERRAND_INVALID, "write W after one day, as in 15W or LW");
        calendar->weekdays_near |= UINT64_C(1) << number;
    } else if (*term == 'l') {
        if (term[1] && parse_integer(term + 1, -30, -1, &number) != ERRAND_OK)
            return errand_fail(ERRAND_INVALID, "write L, LW, or L-1 to L-30");
        calendar->days_before_last |= UINT64_C(1) << -number;
    } else {
        return parse_range(calendar, DAY, term);
    }
    return ERRAND_OK;
}

static errand_status parse_weekday(struct calendar *calendar, char *term) {
    int64_t weekday = 0, week = LAST_WEEK;
    char *day = strsep(&term, "#");
    if (!term && !cut_ending(day, 'l'))
        return parse_range(calendar, WEEKDAY, day);
    if (parse_value(calendar, WEEKDAY, day, &weekday) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "write L or # after one day, as in FRIL or MON#2");
    if (term && parse_integer(term, 1, WEEKS_MAX, &week) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "after the #, %s", errand_last_error());
    calendar->in_week[week] |= UINT64_C(1) << weekday % 7;
    return ERRAND_OK;
}

static errand_status parse_field(struct calendar *calendar, enum field field, char *terms) {
    while (terms) {
        char *term = strsep(&terms, ",");
        if ((field == DAY || field == WEEKDAY) && strcmp(term, "?") == 0)
            *term = '*';
        errand_status status = field == DAY       ? parse_day(calendar, term)
                               : field == WEEKDAY ? parse_weekday(calendar, term)
                                                  : parse_range(calendar, field, term);
        if (status != ERRAND_OK)
            return errand_fail(status, "in the %s%s, %s", fields[field].name,
                               calendar->is_spring ? " (six fields start with the second)" : "",
                               errand_last_error());
    }
    return ERRAND_OK;
}

errand_status expression_parse(const char *expression, struct calendar *calendar) {
    g_autofree char *lower = g_strstrip(g_ascii_strdown(expression, -1));
    g_autofree char *copy = g_strdup(expand_shorthand(lower));
    char *words[FIELD_COUNT + 1], *rest = NULL;
    for (int i = 0; i <= FIELD_COUNT; i++)
        words[i] = strtok_r(i == 0 ? copy : NULL, " \t\r\n", &rest);
    if (g_str_has_prefix(lower, "@every"))
        return errand_fail(ERRAND_INVALID, "an interval is written as \"every: 5m\"");
    if (!words[FIELD_COUNT - 2] || words[FIELD_COUNT])
        return errand_fail(ERRAND_INVALID,
                           "write five fields (minute, hour, day of month, month, day of week), "
                           "six that start with the second%s, or @hourly, @daily, @weekly, "
                           "@monthly or @yearly",
                           words[FIELD_COUNT] ? " (there is none for the year)" : "");

    calendar->is_spring = words[FIELD_COUNT - 1] != NULL;
    enum field first = calendar->is_spring ? SECOND : MINUTE;
    if (!calendar->is_spring) {
        calendar->allowed[SECOND] = 1;
        calendar->either_day =
            !strchr("*?", *words[DAY - first]) && !strchr("*?", *words[WEEKDAY - first]);
    }
    for (enum field field = first; field < FIELD_COUNT; field++)
        if (parse_field(calendar, field, words[field - first]) != ERRAND_OK)
            return ERRAND_INVALID;
    return ERRAND_OK;
}
