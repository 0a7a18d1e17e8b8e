#pragma once

#include "job/backend.h"

static inline bool backend_has(const struct backend *backend, enum feature feature) {
    return backend->kind->features & feature;
}

/* ERRAND_UNSUPPORTED, naming `what` and the modes that can, unless the back end has the feature. */
errand_status feature_require(const struct backend *backend, enum feature feature,
                              const char *what);
