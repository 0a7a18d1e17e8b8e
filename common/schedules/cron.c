#include "schedules/cron.h"

#include "schedules/expression.h"
#include "schedules/zone.h"
#include "text/digest.h"
#include "text/format.h"

#include <inttypes.h>

enum {
    ALL_HOURS = (1 << 24) - 1,
    SHIFT_MAX_S = 2 * DAY_S, /* more than any change of the clocks */
};

#define SEARCH_S (INT64_C(100) * 366 * DAY_S)

struct cron {
    struct calendar calendar;
    GTimeZone *zone;
    uint32_t rule;
};

/* True while the clocks, having gone back, show a time for the second time. */
static bool is_repeated(GTimeZone *zone, int64_t time) {
    int64_t local = zone_local(zone, time);
    int64_t set_back = zone_local(zone, time - DAY_S) + DAY_S - local;
    return set_back > 0 && zone_local(zone, time - set_back) == local;
}

/* Spring's six fields, and five that take every hour, fire whenever the clocks show one of their
 * times. Five that name their hours fire once for each time of day: a repeated time on its first
 * pass, and a skipped one as the clocks jump. */
static int64_t first_tick_from(const struct cron *cron, int64_t time) {
    bool once_each = !cron->calendar.is_spring && cron->calendar.allowed[HOUR] != ALL_HOURS;
    for (int64_t end = time + SEARCH_S; time < end;) {
        int64_t local = zone_local(cron->zone, time);
        int64_t from = once_each ? MIN(local, zone_local(cron->zone, time - 1) + 1) : local;
        int64_t match = calendar_next(&cron->calendar, from);
        if (match == CALENDAR_NEVER)
            break;
        int64_t tick = time + MAX(match - local, 0);

        /* Only a change of the clocks near either end can alter the answer. */
        int64_t change = zone_next_change(cron->zone, time, MIN(tick, time + SHIFT_MAX_S));
        if (change != INT64_MAX)
            time = change;
        else if (tick > time + SHIFT_MAX_S)
            time = tick - SHIFT_MAX_S;
        else if (once_each && is_repeated(cron->zone, tick))
            time = tick + 1;
        else
            return tick;
    }
    return SCHEDULE_NEVER_MS / 1000;
}

int64_t schedule_next_ms(const struct schedule_settings *schedule, int64_t after_ms) {
    if (after_ms >= SCHEDULE_NEVER_MS)
        return SCHEDULE_NEVER_MS;
    if (!schedule->cron)
        return (after_ms / schedule->every_ms + 1) * schedule->every_ms;
    return first_tick_from(schedule->cron, after_ms / 1000 + 1) * 1000;
}

static uint32_t rule_of(const struct calendar *calendar, const char *zone) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %d %d %" PRIx64 " %" PRIx64, zone, calendar->is_spring,
                    calendar->either_day, calendar->days_before_last, calendar->weekdays_near);
    for (size_t i = 0; i < G_N_ELEMENTS(calendar->allowed); i++)
        g_string_append_printf(text, " %" PRIx64, calendar->allowed[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(calendar->in_week); i++)
        g_string_append_printf(text, " %" PRIx64, calendar->in_week[i]);
    return short_digest(text->str);
}

uint32_t schedule_rule(const struct schedule_settings *schedule) {
    if (schedule->cron)
        return schedule->cron->rule;
    g_autofree char *text = g_strdup_printf("%" PRId64, schedule->every_ms);
    return short_digest(text);
}

static errand_status refuse(const char *expression, const char *why) {
    g_autofree char *quoted = format_quoted(expression);
    return errand_fail(ERRAND_INVALID, "bad cron expression %s: %s", quoted, why);
}

errand_status cron_create(const char *expression, const char *zone, struct cron **out) {
    struct cron cron = {0};
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    if (expression_parse(expression, &cron.calendar) != ERRAND_OK)
        return refuse(expression, errand_last_error());
    if (calendar_next(&cron.calendar, now) == CALENDAR_NEVER)
        return refuse(expression, "it never fires, since no such month has such a day");
    zone = zone ? zone : "UTC";
    if (zone_find(zone, &cron.zone) != ERRAND_OK)
        return ERRAND_INVALID;
    if (first_tick_from(&cron, now) == SCHEDULE_NEVER_MS / 1000) {
        g_time_zone_unref(cron.zone);
        return refuse(expression, "it never fires, since the zone's clocks skip that time");
    }
    cron.rule = rule_of(&cron.calendar, zone);
    *out = g_memdup2(&cron, sizeof cron);
    return ERRAND_OK;
}

void cron_destroy(struct cron *cron) {
    if (!cron)
        return;
    g_time_zone_unref(cron->zone);
    g_free(cron);
}
