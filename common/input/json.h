/* Checks a row of JSON, and takes its keys from it. */
#pragma once

#include "input/reader.h"

#include <glib.h>

/* Sets each named field of the row to that top-level member of its payload: a string's content, or
 * a number, true or false as it is written. `values` hold the text. */
errand_status json_scan(struct row *row, const char *const names[FIELD_COUNT],
                        GString *const values[FIELD_COUNT]);

/* Fails if the text cannot be the start of a value. */
errand_status json_check_start(const char *text, size_t size);

/* Whether a string, with its quotes, stands for `name`. */
bool json_spells(const char *text, size_t size, const char *name);

/* The name, in quotes, of an object's member that may list jobs: the first list of objects, or any
 * list that is its only member. NULL if there is none. Free it. */
char *json_find_list(const char *text, size_t size);
