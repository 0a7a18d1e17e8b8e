#pragma once

#include "job/backend.h"

/* Opens the back end of `settings->mode`. */
errand_status backend_open(const struct settings *settings, struct backend_host host,
                           struct backend **out);

/* Fails for the settings that backend_open() would refuse before it touched the store. */
errand_status backend_check(const struct settings *settings);
