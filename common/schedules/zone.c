#include "schedules/zone.h"

#include "text/format.h"
#include "text/suggest.h"

#include <stdbool.h>
#include <string.h>

static char *tzdata_path(const char *name) {
    const char *folder = getenv("TZDIR");
    return g_build_filename(folder ? folder : "/usr/share/zoneinfo", name, NULL);
}

/* The third column of zone.tab names each place's zone. */
static char *hint_for(const char *name) {
    g_autofree char *path = tzdata_path("zone.tab");
    g_autofree char *table = NULL;
    if (!g_file_get_contents(path, &table, NULL, NULL))
        return g_strdup(" (tzdata is not installed)");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "UTC");
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));)
        if (*line != '#' && strsep(&line, "\t") && strsep(&line, "\t") && line)
            g_ptr_array_add(names, strsep(&line, "\t"));
    g_ptr_array_add(names, NULL);
    return suggest_hint(name, (const char *const *)names->pdata);
}

/* GLib also takes paths and POSIX rules, in which "UTC+9" is nine hours behind UTC. So it is given
 * the zone's file, except for UTC, which needs no tzdata. */
errand_status zone_find(const char *name, GTimeZone **out) {
    bool is_utc = strcmp(name, "UTC") == 0 || strcmp(name, "Z") == 0;
    bool is_name = g_ascii_isupper(*name) &&
                   !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-")];
    g_autofree char *path = tzdata_path(name);
    *out = is_utc ? g_time_zone_new_utc() : is_name ? g_time_zone_new_identifier(path) : NULL;
    if (*out)
        return ERRAND_OK;
    g_autofree char *quoted = format_quoted(name);
    g_autofree char *hint = hint_for(name);
    return errand_fail(ERRAND_INVALID,
                       "unknown time zone %s%s; use a name from tzdata, such as Asia/Seoul", quoted,
                       hint);
}

static int interval_at(GTimeZone *zone, int64_t time) {
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time);
}

int64_t zone_local(GTimeZone *zone, int64_t time) {
    return time + g_time_zone_get_offset(zone, interval_at(zone, time));
}

/* GLib numbers the stretches between changes, but does not tell where they end. */
int64_t zone_next_change(GTimeZone *zone, int64_t from, int64_t to) {
    int interval = interval_at(zone, from);
    if (interval_at(zone, to) == interval)
        return INT64_MAX;
    while (to - from > 1) {
        int64_t middle = from + (to - from) / 2;
        if (interval_at(zone, middle) == interval)
            from = middle;
        else
            to = middle;
    }
    return to;
}
