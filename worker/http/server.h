/* The job API, the dashboard, metrics and health checks of one worker. */
#pragma once

#include <errand/errand.h>

struct server;

/* Takes the address, so that a port in use is found before any job starts. `hosts` are names to
 * answer to besides that of the address; it may be NULL. It outlives the server, and so does
 * `config` unless it is replaced. */
errand_status server_create(const errand_config *config, const char *address, char **hosts,
                            struct server **out);

errand_status server_start(struct server *server, errand *e);

/* Later requests go by `config`: its schedules and its token. Any thread may call it. Once it has
 * succeeded, the config that it replaces may be destroyed; a failure changes nothing. */
errand_status server_set_config(struct server *server, const errand_config *config);

/* Turns new requests away, and returns once `e` may be closed. Requests that wait for a result are
 * answered as it closes. ERRAND_TIMED_OUT if a request still uses `e` after half a minute. */
errand_status server_drain(struct server *server);

/* After `e` has been closed. */
void server_destroy(struct server *server);
