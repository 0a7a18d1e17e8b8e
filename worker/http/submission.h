/* What a submit of one job and a batch share: the job options, and the trace context. */
#pragma once

#include "http/exchange.h"

#define JOB_OPTIONS "key", "delay", "at", "priority", "awaited"

/* The request for the exchange's queue, with its trace context and no payload yet. */
errand_request submission_request(struct exchange *exchange);

/* `name` is one of JOB_OPTIONS. */
errand_status submission_set(errand_request *request, const char *name, const char *value);
