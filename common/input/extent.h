/* Finds where a JSON value ends, in text that comes in pieces, by counting the brackets outside
 * its strings. It checks nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero at the start of a value, and again at its end. */
struct extent {
    size_t depth;
    bool is_in_string, is_escaped;
};

/* NULL if the value goes on past `end`. Adds the line ends that it passes to `line`. */
const char *extent_find_end(struct extent *extent, int64_t *line, const char *at, const char *end);
