/* Places where processes that share a database would not share its log or its locks. */
#pragma once

#include <errand/status.h>

/* Refuses a network file system, and a file that is mounted without its folder. The file need not
 * exist yet. */
errand_status location_check(const char *path);
