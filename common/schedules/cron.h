/* Five-field cron expressions in a time zone. */
#pragma once

#include "job/settings.h"

#include <errand/status.h>

/* `zone` is an IANA name, or NULL for UTC. */
errand_status cron_create(const char *expression, const char *zone, struct cron **out);
void cron_destroy(struct cron *cron);

/* The first tick after `after_ms`. Intervals tick on their multiples since the Unix epoch. */
int64_t schedule_next_ms(const struct schedule_settings *schedule, int64_t after_ms);
