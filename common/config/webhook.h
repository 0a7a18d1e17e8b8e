/* The headers and the signing secret of a `url`. No message quotes their values. */
#pragma once

#include "config/entry.h"

errand_status header_check_name(const char *name);
errand_status header_check_value(const char *text);

/* Replaces any header whose name differs only in case. */
void header_set(struct entry *entry, const char *name, const struct value *value);

/* A secret as Standard Webhooks writes it: "whsec_" and base64. */
errand_status signing_key_decode(const char *secret, GBytes **out);

/* Gives the handler its headers, once it has its url and its signing key. */
errand_status complete_webhook(const struct entry *entry, struct handler_settings *handler);
