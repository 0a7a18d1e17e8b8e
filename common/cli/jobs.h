/* A job's options and its end, in the words that the producer and the HTTP API share. */
#pragma once

#include <errand/errand.h>

/* Sets "delay", "at" or "priority" from its text. A failure's message starts with `name`. */
errand_status request_set(errand_request *request, const char *name, const char *text);

/* "done", "dead" or "cancelled" for the status of a job's future; NULL if the wait itself failed.
 */
const char *outcome_name(errand_status status);
