/* What the user wrote for the top level, or for one executor, handler, ... */
#pragma once

#include "config/place.h"
#include "config/value.h"

struct entry {
    enum scope scope;
    char *name;
    char *origin;       /* where it first appeared; or NULL */
    GHashTable *values; /* struct setting -> struct value; NULL in an entry with none */
    GPtrArray *headers; /* of struct header; NULL in an entry with none */
    bool is_written;    /* false for the executor "default", until the user names it */
};

/* NULL unless the user set it. */
const struct value *entry_value(const struct entry *entry, const char *key);

/* What the user set, else the default, else NULL. */
const char *entry_text(const struct entry *entry, const char *key);

/* Fills the struct of the entry's scope with its values and with the defaults. */
void entry_fill(const struct entry *entry, void *target);

/* ERRAND_INVALID, as "errand.yaml:12: handlers.mail.key: message". `key` may be "". */
errand_status entry_fail(const struct entry *entry, const char *key, const char *format, ...)
    ERRAND_PRINTF(3, 4);

/* ERRAND_INVALID, with the origin and the place, where there are any, before the last error. */
errand_status fail_at(const char *origin, const struct place *place);
