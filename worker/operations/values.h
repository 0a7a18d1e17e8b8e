/* errand's values as JSON. Each function gives a new reference. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* null for NULL. Invalid UTF-8 becomes U+FFFD. */
json_t *value_text(const char *text);

/* null for ERRAND_COUNT_UNKNOWN. */
json_t *value_count(int64_t count);

/* ISO 8601; null for 0. */
json_t *value_time(int64_t unix_ms);

/* Sets NAME to the bytes, NAME_encoding to "utf-8" or "base64", and NAME_size to their number. Only
 * the first `limit` bytes are included (0: all). All three are null if `bytes` is NULL. */
void value_set_bytes(json_t *object, const char *name, const char *bytes, size_t size,
                     size_t limit);

/* The member `name` of an object: NULL unless it is a string, 0 unless it is an integer. */
const char *member_text(const json_t *object, const char *name);
int64_t member_integer(const json_t *object, const char *name);

/* One line of ASCII, which a terminal only displays. Free it with free(). */
char *value_dump(const json_t *value);
