/* Kafka mode's way to accept jobs without the broker: they go to a SQLite queue, and a worker
 * relays them. It joins two back ends, which know nothing of each other. */
#pragma once

#include "job/backend.h"

struct outbox;

errand_status outbox_open(struct backend *kafka, struct outbox **out);
void outbox_close(struct outbox *outbox);

errand_status outbox_put(struct outbox *outbox, const struct submission *submission);

/* Does nothing once it has succeeded. */
errand_status outbox_start_relay(struct outbox *outbox);

errand_status outbox_stats(struct outbox *outbox, errand_handler_visitor visit, void *context);
bool outbox_is_empty(struct outbox *outbox); /* true for NULL */
