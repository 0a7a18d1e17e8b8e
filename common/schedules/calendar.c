#include "schedules/calendar.h"

#include <glib.h>
#include <time.h>

enum {
    SUNDAY = 0,
    SATURDAY = 6,
    /* The longest wait there is: for 29 February on a given weekday, across the year 2100. */
    SEARCH_MONTHS = 41 * 12,
};

struct month {
    int length;
    int first_weekday;
};

static bool has(uint64_t set, int value) {
    return set >> value & 1;
}

/* The least member that is at least `from`, or -1. */
static int least_from(uint64_t set, int from) {
    return set >> from ? from + __builtin_ctzll(set >> from) : -1;
}

static int weekday_of(struct month month, int day) {
    return (month.first_weekday + day - 1) % 7;
}

/* As in Spring, a Sunday that ends the month has no such day: its Monday is past the end. */
static int weekday_near(struct month month, int day) {
    int weekday = weekday_of(month, day);
    if (weekday == SATURDAY)
        return day == 1 ? 3 : day - 1;
    return weekday == SUNDAY ? day + 1 : day;
}

static int last_weekday(struct month month) {
    int weekday = weekday_of(month, month.length);
    return month.length - (weekday == SATURDAY ? 1 : weekday == SUNDAY ? 2 : 0);
}

static uint64_t days_of(const struct calendar *calendar, struct month month) {
    uint64_t by_date = calendar->allowed[DAY], by_weekday = 0;
    if (has(calendar->weekdays_near, 0))
        by_date |= UINT64_C(1) << last_weekday(month);
    for (int day = 1; day <= month.length; day++) {
        by_date |= (uint64_t)has(calendar->days_before_last, month.length - day) << day;
        if (has(calendar->weekdays_near, day))
            by_date |= UINT64_C(1) << weekday_near(month, day);
        uint64_t weekdays = calendar->allowed[WEEKDAY] | calendar->in_week[(day + 6) / 7] |
                            (day + 7 > month.length ? calendar->in_week[LAST_WEEK] : 0);
        by_weekday |= (uint64_t)has(weekdays, weekday_of(month, day)) << day;
    }
    uint64_t existing = (UINT64_C(2) << month.length) - 1;
    return (calendar->either_day ? by_date | by_weekday : by_date & by_weekday) & existing;
}

/* Seconds from midnight to the first time of day at or after the one given, or -1. */
static int time_from(const struct calendar *calendar, int hour, int minute, int second) {
    const uint64_t *allowed = calendar->allowed;
    if (!has(allowed[MINUTE], minute) || least_from(allowed[SECOND], second) < 0) {
        minute++;
        second = 0;
    }
    if (!has(allowed[HOUR], hour) || least_from(allowed[MINUTE], minute) < 0) {
        hour++;
        minute = second = 0;
    }
    hour = least_from(allowed[HOUR], hour);
    return hour < 0 ? -1
                    : hour * 3600 + least_from(allowed[MINUTE], minute) * 60 +
                          least_from(allowed[SECOND], second);
}

int64_t calendar_next(const struct calendar *calendar, int64_t from) {
    struct tm date;
    if (!gmtime_r(&(time_t){from}, &date) || date.tm_year < 0 || date.tm_year > 7000)
        return CALENDAR_NEVER;
    int today_s = time_from(calendar, date.tm_hour, date.tm_min, date.tm_sec);
    int first_day = date.tm_mday + (today_s < 0);
    int64_t month_start =
        from - ((date.tm_mday - 1) * DAY_S + date.tm_hour * 3600 + date.tm_min * 60 + date.tm_sec);
    struct month month = {.first_weekday = (date.tm_wday + 35 - (date.tm_mday - 1)) % 7};

    for (int passed = 0; passed < SEARCH_MONTHS; passed++, first_day = 1) {
        int number = (date.tm_mon + passed) % 12 + 1;
        int year = 1900 + date.tm_year + (date.tm_mon + passed) / 12;
        month.length = g_date_get_days_in_month(number, year);
        int day = has(calendar->allowed[MONTH], number)
                      ? least_from(days_of(calendar, month), first_day)
                      : -1;
        if (day > 0) {
            bool is_today = passed == 0 && day == date.tm_mday;
            return month_start + (int64_t)(day - 1) * DAY_S +
                   (is_today ? today_s : time_from(calendar, 0, 0, 0));
        }
        month_start += (int64_t)month.length * DAY_S;
        month.first_weekday = weekday_of(month, month.length + 1);
    }
    return CALENDAR_NEVER;
}
