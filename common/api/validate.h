#pragma once

#include "job/backend.h"

#include <errand/errand.h>

/* Checks requests against the limits, and against what the mode can do. */
errand_status validate_requests(const struct backend *backend, const errand_request *requests,
                                size_t count);

/* The spare members of a public struct must be zero, or a later option would be ignored. */
errand_status validate_reserved(void *const reserved[], size_t count, const char *what);
