/* Answers each line "UNIX-MS ZONE EXPRESSION" with the next tick, "never" or "invalid". */
#include "schedules/cron.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    GHashTable *zones =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cron_destroy);
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        g_auto(GStrv) parts = g_strsplit(g_strchomp(line), " ", 3);
        struct schedule_settings schedule = {0};
        if (cron_create(parts[2], parts[1], &schedule.cron) != ERRAND_OK) {
            puts(strstr(errand_last_error(), "never fires") ? "never" : "invalid");
            continue;
        }
        printf("%" PRId64 "\n", schedule_next_ms(&schedule, g_ascii_strtoll(parts[0], NULL, 10)));
        /* GLib reads a zone's file again unless the zone is still in use. */
        g_hash_table_insert(zones, g_strdup(parts[1]), schedule.cron);
    }
    g_hash_table_unref(zones);
    return 0;
}
