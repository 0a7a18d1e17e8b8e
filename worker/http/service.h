/* What all requests share: the limits, the store, and the pools that serve them. */
#pragma once

#include <errand/errand.h>
#include <errand/executor.h>

#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    CONNECTIONS_MAX = 512, /* well within the usual limit of 1,024 descriptors */
    WAITS_MAX = 384,       /* so that waiting clients cannot lock the others out */
    IDLE_SECONDS = 30,
    BATCH_BYTES_MAX = 16000000,
    BATCH_JOBS_MAX = 10000,
    BUFFERED_BYTES_MAX = 64000000, /* the bodies of all requests together */
    PAGE_JOBS_MAX = 1000,
    WAIT_MS_MAX = 300000,
};

struct service {
    errand *errand;
    char *mode;
    pthread_mutex_t config_lock; /* held while `config` is in use, so never around the store */
    const errand_config *config;
    struct guard *guard;
    struct gatherer *gatherer;
    errand_executor *submitters; /* apart, so that a full queue cannot hold up an operator */
    errand_executor *operators;
    errand_executor *timers;
    atomic_bool closing;
    atomic_int waits;
    atomic_int suspended;
    atomic_int open;
    size_t buffered_bytes; /* the network thread only */
};

/* Call service_finish() whatever it returns. `hosts` may be NULL. */
errand_status service_init(struct service *service, const errand_config *config,
                           const char *own_host, char **hosts);
void service_finish(struct service *service);

/* No request uses the old config once this has succeeded. */
errand_status service_set_config(struct service *service, const errand_config *config);

/* operation_activity(), with the present config. */
errand_status service_activity(struct service *service, json_t **out);

/* Turns new requests away, and waits for those that are using the store. */
errand_status service_drain(struct service *service);
