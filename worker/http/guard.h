/* Who may ask: the token, and the checks that keep other web sites' pages out. */
#pragma once

#include "http/exchange.h"

/* It needs a token before it is asked anything. `hosts` may be NULL. */
struct guard *guard_create(const char *own_host, char **hosts);
void guard_destroy(struct guard *guard);

/* Any thread. If `token` is NULL or empty, one is generated, unless the present one was. */
errand_status guard_set_token(struct guard *guard, const char *token);

/* A generated token that nobody has been told yet; or NULL. Free it. */
char *guard_take_generated_token(struct guard *guard);

/* Answers the request if it returns false. */
bool guard_admits(struct guard *guard, struct exchange *exchange);
