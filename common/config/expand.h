/* The variables that a config refers to. */
#pragma once

#include <errand/status.h>

#include <glib.h>
#include <stdbool.h>

struct variables {
    GHashTable *given;                  /* name -> value; these come before the environment */
    GHashTable *in_secrets, *elsewhere; /* the names that were read, by what they were read for */
};

void variables_init(struct variables *variables);
void variables_finish(struct variables *variables);

/* NULL if it is not set. */
const char *variables_get(const struct variables *variables, const char *name);

/* The first $NAME without braces that names a variable which is set; or NULL. Free it. */
char *variables_find_bare(const struct variables *variables, const char *text);

/* The variables that only secrets read, less any that this command line names. Free the list. */
char **variables_to_hide(const struct variables *variables, char **argv);

/* Replaces ${VAR} and ${VAR:default}, and $${ with ${. Free the result. */
errand_status expand_variables(struct variables *variables, const char *text, bool is_secret,
                               char **out);
