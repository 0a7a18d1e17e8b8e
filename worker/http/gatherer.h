/* Jobs that arrive for a queue while a submit to it is under way go together in the next one, so
 * many connections share one sync without a thread each. Queues never wait for one another. */
#pragma once

#include "http/exchange.h"

struct gathered {
    errand_request request;
    /* Called once, on any thread. After a failure errand_last_error() says why. */
    void (*done)(struct gathered *gathered, errand_status status, const errand_id *id);
};

struct gatherer *gatherer_create(struct service *service);
void gatherer_destroy(struct gatherer *gatherer);

/* Never blocks. */
void gatherer_add(struct gatherer *gatherer, struct gathered *gathered);
