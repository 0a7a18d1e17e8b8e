/* What the user wrote: each value checked against its type, but not yet against the others. */
#pragma once

#include "config/entry.h"
#include "config/expand.h"

#include <errand/config.h>

struct errand_config {
    GPtrArray *entries[SCOPE_COUNT]; /* in the order written; the top level is one, named "" */
    GHashTable *by_name[SCOPE_COUNT];
    struct variables variables;
    GPtrArray *warnings;  /* about values as they were written, for errand_config_check() */
    GString *paths;       /* a line for each file that was read */
    bool shuns_schedules; /* errand_config_clear_schedules() was called */
    errand_listener listener;
    void *listener_context;
    errand_level listener_level;
};

/* The entry that `place` lies in, added if it is new. */
struct entry *store_entry(errand_config *config, const struct place *place, const char *origin);

/* Checks and copies `value`, which replaces the setting and its rivals. */
errand_status store_set(errand_config *config, const struct place *place,
                        const struct value *value);

/* As store_set(), after expanding the variables in all but a command line. */
errand_status store_set_expanded(errand_config *config, const struct place *place,
                                 const struct value *value);
