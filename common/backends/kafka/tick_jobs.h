/* Puts a tick's job for only those handlers that have none of its schedule's jobs waiting. */
#pragma once

#include "backends/kafka/kafka.h"

/* `recent` is what the last call for this schedule gave in `out_recent`, or NULL. It holds a line
 * for each handler: its name, and the ids of the last two jobs that it was given. */
errand_status tick_put_unless_waiting(struct kafka *kafka, const struct tick *tick,
                                      const char *recent, char **out_recent);
