/* Cron expressions in a time zone. */
#pragma once

#include "job/settings.h"

#include <errand/status.h>

/* The last second of the year 9999, which stands for a tick that never comes. */
#define SCHEDULE_NEVER_MS INT64_C(253402300799000)

/* `zone` is an IANA name, or NULL for UTC. */
errand_status cron_create(const char *expression, const char *zone, struct cron **out);
void cron_destroy(struct cron *cron);

/* The first tick after `after_ms`. Intervals tick on their multiples since the Unix epoch. */
int64_t schedule_next_ms(const struct schedule_settings *schedule, int64_t after_ms);

/* Differs between schedules that tick at different times, but not between spellings of one rule.
 * Stores keep it, so it cannot change. */
uint32_t schedule_rule(const struct schedule_settings *schedule);
