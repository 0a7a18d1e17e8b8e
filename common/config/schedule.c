#include "config/build.h"

#include "schedules/cron.h"
#include "schedules/zone.h"

#include <string.h>

/* Every zone is a whole number of these away from UTC. */
enum { QUARTER_HOUR_MS = 15 * 60 * 1000 };

static errand_status check_zone(const struct entry *entry) {
    g_autoptr(GTimeZone) zone = NULL;
    if (zone_find(entry_text(entry, "zone"), &zone) != ERRAND_OK)
        return entry_fail(entry, "zone", "%s", errand_last_error());
    return ERRAND_OK;
}

errand_status build_schedule(struct settings *settings, const struct entry *entry) {
    struct schedule_settings *schedule = g_new0(struct schedule_settings, 1);
    g_ptr_array_add(settings->schedules, schedule);
    schedule->name = g_strdup(entry->name);
    schedule->is_from_file = entry->origin != NULL;
    entry_fill(entry, schedule);
    if (!schedule->queue)
        schedule->queue = g_strdup(entry->name);

    const char *cron = entry_text(entry, "cron"), *zone = entry_text(entry, "zone");
    if (check_zone(entry) != ERRAND_OK)
        return ERRAND_INVALID;
    if (cron && cron_create(cron, zone, &schedule->cron) != ERRAND_OK)
        return entry_fail(entry, "cron", "%s", errand_last_error());
    if (!cron && schedule->every_ms == 0)
        return entry_fail(entry, "", "a schedule needs \"cron\" or \"every\"");
    if (!cron && strcmp(zone, "UTC") != 0 && QUARTER_HOUR_MS % schedule->every_ms != 0)
        return entry_fail(entry, "zone",
                          "an interval is counted in UTC; use \"cron\" to follow "
                          "the clocks of a zone");
    if (strlen(schedule->payload) > ERRAND_PAYLOAD_MAX)
        return entry_fail(entry, "payload", "it is over the limit of %d bytes", ERRAND_PAYLOAD_MAX);
    return ERRAND_OK;
}
