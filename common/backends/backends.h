#pragma once

#include "job/backend.h"

/* Opens the back end of `settings->mode`. */
backend_opener backend_open;

/* Fails for the settings that backend_open() would refuse before it touched the store. */
errand_status backend_check(const struct settings *settings);
