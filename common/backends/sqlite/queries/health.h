/* What living workers have found wrong with a handler. */
#pragma once

#include "backends/sqlite/store.h"

struct trouble {
    char *down;         /* or NULL; the caller frees it */
    errand_id long_job; /* the one that started first; or empty */
    int64_t long_job_started_ms;
};

struct trouble trouble_of(struct store *store, struct db *db, int64_t handler);
