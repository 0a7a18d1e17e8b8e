/* Checks a row of JSON, and takes its keys from it. */
#pragma once

#include "input/reader.h"

#include <glib.h>

/* Sets each named field of the row to that top-level member of its payload: a string's content, or
 * a number, true or false as it is written. `values` hold the text. */
errand_status json_scan(struct row *row, const char *const names[FIELD_COUNT],
                        GString *const values[FIELD_COUNT]);
