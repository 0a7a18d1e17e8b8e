/* Reads a cron expression: five fields as crontab does, and six as Spring does. */
#pragma once

#include "schedules/calendar.h"

#include <errand/status.h>

/* `calendar` is zero on entry. */
errand_status expression_parse(const char *expression, struct calendar *calendar);
