#pragma once

#include <stddef.h>

/* A copy of at most `limit` bytes. A longer text loses its middle, since a stack trace has its
 * cause at one end or the other. Free it. */
char *error_shorten(const char *text, size_t size, size_t limit);
