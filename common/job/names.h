#pragma once

#include "job/settings.h"

#include <errand/status.h>

/* Letters, digits, '-', '_' and '.', starting with a letter or digit, up to ERRAND_NAME_MAX: what
 * is safe in a topic, a URL, a header and a log. `what` is "queue", "handler", ... */
errand_status name_check(const char *what, const char *name);

extern const char *const mode_names[]; /* by enum mode; ends with NULL */
const char *mode_name(enum mode mode);

/* "host:pid" */
char *worker_name_create(void);
