/* Each function adds one entry to the settings, with the rules that tie its values together.
 * What it has added is freed with the settings, even if it fails. */
#pragma once

#include "config/entry.h"

errand_status build_executor(struct settings *settings, const struct entry *entry);
errand_status build_handler(struct settings *settings, const struct entry *entry);
errand_status build_schedule(struct settings *settings, const struct entry *entry);

/* Adds the executor that the application has registered under `name`. NULL if there is none. */
const struct executor_settings *borrow_executor(struct settings *settings, const char *name);

/* In an array of structs that each start with their name. NULL if there is none. */
void *find_named(const GPtrArray *array, const char *name);
