/* Time zones by their names in tzdata. Times are Unix seconds. */
#pragma once

#include <errand/status.h>

#include <glib.h>
#include <stdint.h>

errand_status zone_find(const char *name, GTimeZone **out);

/* What the zone's clocks show, counted as if it were UTC. */
int64_t zone_local(GTimeZone *zone, int64_t time);

/* The first change of the clocks after `from` and no later than `to`; INT64_MAX if there is none.
 */
int64_t zone_next_change(GTimeZone *zone, int64_t from, int64_t to);
