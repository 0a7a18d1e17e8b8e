/* The registry's account of the handlers: what each reads, and where it began. */
#pragma once

#include "backends/kafka/kafka.h"

/* Refreshes the registry, and gives the route of each handler, by name. */
errand_status roster_routes(struct kafka *kafka, GPtrArray **out);
/* One of those, or NULL. */
const struct route *route_named(const GPtrArray *routes, const char *handler);
/* Whether a watch that names no handler means this one: it is named like its queue, or else none is
 * and it was the first to start. */
bool route_is_main(const GPtrArray *routes, const struct route *route);

/* Records a new handler, and where now is if it starts now. Refuses a known one another source. */
errand_status roster_enrol(struct kafka *kafka, const struct route *route, enum start start);
errand_status roster_forget(struct kafka *kafka, const struct route *route);

/* The registry's key for the copy of a commit, whose value is "OFFSET METADATA". */
char *roster_position_key(const struct route *route, enum role role, int32_t partition);
/* Where the handler began in a partition of its source. */
int64_t roster_start(struct kafka *kafka, const struct route *route, int32_t partition);
