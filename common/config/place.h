/* Where a path of keys leads: to a setting, or to a group of them. */
#pragma once

#include "config/table.h"

#include <errand/job.h>

enum { HEADER_NAME_MAX = 128 };

struct place {
    enum scope scope;
    char name[ERRAND_NAME_MAX + 1];   /* of the entry; empty at the top, and until one is named */
    char key[64];                     /* within the entry, in its usual spelling */
    char header[HEADER_NAME_MAX + 1]; /* what follows the key "headers", as it was spelt */
};

/* Follows one key of a mapping. From the top, that may be a whole dotted path. */
errand_status place_follow(struct place *place, const char *key);

/* NULL for a group. */
const struct setting *place_setting(const struct place *place);

/* "handlers.mail.backoff.max"; free it. */
char *place_path(const struct place *place);

/* The keys that may follow a group, for a message; free it. */
char *place_choices(const struct place *place);

/* "corePoolSize", "core_pool_size" and "CORE_POOL_SIZE" as "core-pool-size"; free it. */
char *usual_spelling(const char *word);
