/* One request and its answer.
 *
 * One thread does all the network's work and never blocks. A request that needs the store is
 * suspended and passed to a pool; whoever answers it gives it back, and must not touch it again. */
#pragma once

#include "http/service.h"
#include "operations/values.h"

#include <glib.h>
#include <microhttpd.h>

struct exchange {
    struct service *service;
    struct MHD_Connection *connection;
    const struct route *route;
    char *name; /* the part of the path that the route leaves open; or NULL */
    GString *body;
    char *traceparent, *tracestate; /* a submit's, as they came; each may be NULL */
    size_t received;                /* bytes, those that were thrown away included */
    bool suspended;
    bool answered;
    unsigned code;
    struct MHD_Response *response; /* NULL once answered only if memory ran out */
};

struct exchange *exchange_create(struct service *service, struct MHD_Connection *connection);
void exchange_destroy(struct exchange *exchange);

const char *exchange_header(const struct exchange *exchange, const char *name);

/* Every header of that name, joined by commas; NULL if there is none. Free it. */
char *exchange_header_list(const struct exchange *exchange, const char *name);

/* Passes each parameter of the URL to `set`, and refuses any that the route does not list. */
typedef errand_status (*parameter_setter)(void *target, const char *name, const char *value);
errand_status exchange_parameters(const struct exchange *exchange, parameter_setter set,
                                  void *target);

/* On the network thread, before another thread gets the exchange. */
void exchange_suspend(struct exchange *exchange);

/* Each of the rest answers the request, from any thread. */
void exchange_send(struct exchange *exchange, unsigned code, const char *type, const char *bytes,
                   size_t size);
/* Takes the reference. */
void exchange_send_json(struct exchange *exchange, unsigned code, json_t *value);
/* {"error": message} */
void exchange_refuse(struct exchange *exchange, unsigned code, const char *format, ...)
    ERRAND_PRINTF(3, 4);
/* The same, for errand_last_error(). */
void exchange_fail(struct exchange *exchange, errand_status status);

unsigned http_code_for(errand_status status);
