/* Requests that wait for a job's outcome. They hold a connection, but no thread. */
#pragma once

#include "http/exchange.h"

struct wait_options {
    int64_t ms; /* 0: do not wait */
    const char *handler;
};

/* Sets "wait" or "handler" in the wait_options `target`. */
errand_status wait_set(void *target, const char *name, const char *value);

/* Takes one of the WAITS_MAX places, for wait_for() or wait_release() to give back. */
errand_status wait_reserve(struct service *service);
void wait_release(struct service *service);

/* Answers the suspended exchange with the outcome, or with 202 once the time is up. For a job that
 * was just submitted it takes the submit's answer as `receipt`, and adds to it; a failure to wait
 * is then a 202 as well, since the client must learn the id. Otherwise `receipt` is NULL. */
void wait_for(struct exchange *exchange, const errand_id *id, struct wait_options options,
              json_t *receipt);
