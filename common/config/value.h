/* One setting's value, as it was written and as its type. */
#pragma once

#include "config/table.h"

struct value {
    char *text;      /* NULL for a list */
    char **items;    /* NULL for text */
    char *origin;    /* "errand.yaml:12" or "ERRAND_MODE"; NULL if a call set it */
    char *directory; /* of the file that it came from; or NULL */
};

/* Its text without the white space around it, where that cannot be meant, and a list of brokers as
 * text. NULL for any other list. Free it. */
char *value_tidy_text(const struct setting *setting, const struct value *value);

/* Copies a checked value as it should read back: a choice in its usual spelling, and a path joined
 * to the directory of its file. */
struct value *value_copy(const struct setting *setting, const struct value *value);
void value_destroy(struct value *value);

/* Says whether the setting can take the value. Free text, which may be a secret, is not quoted. */
errand_status value_check(const struct setting *setting, const struct value *value);

/* Writes a checked value to a field of the setting's type, which then owns any memory. */
void value_store(const struct setting *setting, const struct value *value, void *field);

/* `path` as seen from `directory`, or a copy if that is NULL; free it. */
char *path_from(const char *directory, const char *path);
