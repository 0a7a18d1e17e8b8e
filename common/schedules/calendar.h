/* The dates and times of day that a cron expression names, in no time zone. A local time is counted
 * in seconds as if it were UTC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum field { SECOND, MINUTE, HOUR, DAY, MONTH, WEEKDAY, FIELD_COUNT };

enum { DAY_S = 24 * 60 * 60, LAST_WEEK = 0, WEEKS_MAX = 5 };

#define CALENDAR_NEVER INT64_MAX

/* Each number is a set, with a bit for each value. Sunday is weekday 0. */
struct calendar {
    uint64_t allowed[FIELD_COUNT];
    uint64_t days_before_last;       /* L and L-3 */
    uint64_t weekdays_near;          /* 15W; bit 0 is LW */
    uint64_t in_week[WEEKS_MAX + 1]; /* the weekdays of MON#2, by their number; and of 5L */
    bool either_day;                 /* one of the two day fields is enough */
    bool is_spring;                  /* it has six fields */
};

/* The first time at or after `from`, or CALENDAR_NEVER. */
int64_t calendar_next(const struct calendar *calendar, int64_t from);
