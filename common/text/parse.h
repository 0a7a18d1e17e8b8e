/* Values as people type them. Each parser fails with ERRAND_INVALID and a line that quotes the
 * text; the caller adds which flag or setting it was for. */
#pragma once

#include <errand/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* That failure: the quoted text, and then `why`. */
errand_status parse_refuse(const char *text, const char *why);

errand_status parse_integer(const char *text, int64_t min, int64_t max, int64_t *out);

/* true, yes, on, 1; false, no, off, 0. */
errand_status parse_boolean(const char *text, bool *out);

/* The index of `text` in `choices`, which ends with NULL. `what` is "mode", "state", ... */
errand_status parse_choice(const char *what, const char *text, const char *const *choices,
                           int *out);

/* "250ms", "1.5s", "1h30m", "7 days", "PT5M" or "0", up to a hundred years. */
errand_status parse_duration(const char *text, int64_t *out_ms);

/* "100/s", "5/min", "3/10s" or "5 per hour". */
errand_status parse_rate(const char *text, int64_t *count, int64_t *per_ms);

/* "256MB", "1.5 GiB" or "100B". A KB is 1,024 bytes, as it is in Spring. */
errand_status parse_size(const char *text, int64_t *out_bytes);

/* ISO 8601 with "Z" or an offset, as Unix time. A time without either is refused. */
errand_status parse_time(const char *text, int64_t *out_ms);

/* Empty, or nothing but white space. */
bool is_blank(const char *text, size_t size);
