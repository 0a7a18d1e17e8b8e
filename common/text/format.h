/* Values as people read them. Free each result with g_free(). */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The two largest units: "250ms", "12s", "1h30m", "7d". */
char *format_duration(int64_t ms);

/* "2030-01-31T00:00:00.000Z" */
char *format_time(int64_t unix_ms);

/* Untrusted bytes as one line that a terminal only displays: control characters, direction
 * overrides and invalid UTF-8 become escapes such as \n and \x1b. `size` -1 means up to the NUL.
 * Past `limit` characters (0: no limit) the text is cut and ends in "...". */
char *format_safe(const char *text, gssize size, size_t limit);

/* A word that the user typed, for a message: safe, short and in double quotes. */
char *format_quoted(const char *text);

/* Appends a JSON string with its quotes, or null for NULL. Invalid UTF-8 becomes U+FFFD. */
void format_json_string(GString *out, const char *text, gssize size);

/* Appends a comma and the member NAME, or NAME_base64 for bytes that are not UTF-8 text. */
void format_json_bytes(GString *out, const char *name, const char *bytes, size_t size);
