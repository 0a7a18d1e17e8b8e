/* One handler in one worker: a member of the handler's group, with a thread of its own. */
#pragma once

#include "backends/kafka/kafka.h"

struct consumer;

/* Joins the group. The topics must exist. `siblings` is the number of handlers in the process. */
errand_status consumer_start(struct kafka *kafka, const struct handler_settings *handler,
                             size_t siblings, struct consumer **out);
/* Begins to record its state and leave the group; consumer_join() waits for that. */
void consumer_stop(struct consumer *consumer);
void consumer_join(struct consumer *consumer);
/* After consumer_join(), once nothing is left undelivered. */
void consumer_destroy(struct consumer *consumer);

const struct handler_settings *consumer_handler(const struct consumer *consumer);
const struct route *consumer_route(const struct consumer *consumer);
/* Whether it has the first partition of its source, and with it the chores that one worker does. */
bool consumer_leads(struct consumer *consumer);

/* The engine's thread. */

/* Settles the first job of `jobs`, and those of the same handler that follow it directly. */
void consumer_settle(struct job_list *jobs);
/* Lowers `next_ms` to when it may have more. */
void consumer_claim(struct consumer *consumer, struct claim *claim, int64_t *next_ms);
/* Whether none of its jobs is running or on its way out, and it has committed where it stands. */
bool consumer_confirm_idle(struct consumer *consumer);
