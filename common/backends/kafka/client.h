/* One librdkafka client, and the topics that it has open. */
#pragma once

#include "backends/kafka/properties.h"

#include <pthread.h>
#include <stdatomic.h>

struct cluster;

struct client {
    rd_kafka_t *rk;
    enum client_kind kind;
    struct cluster *cluster;
    void *owner;            /* for callbacks, which reach this struct through rd_kafka_opaque() */
    atomic_uint joins_sent; /* here, since a client that will not close outlives its owner */

    /* Private. */
    struct trouble *trouble;
    pthread_mutex_t lock;
    GHashTable *topics;
    GPtrArray *spreads;
};

/* For client_create(). Takes `conf`. `model` gives the kind, cluster, owner and trouble. */
errand_status client_open(const struct client *model, rd_kafka_conf_t *conf, struct client **out);
/* Gives up on a client that will not close within a few seconds, and leaks it. */
void client_destroy(struct client *client);
/* Lasts as long as the client. NULL, with the reason in rd_kafka_last_error(), for a bad name. */
rd_kafka_topic_t *client_topic(struct client *client, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_event_t, rd_kafka_event_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_queue_t, rd_kafka_queue_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_topic_partition_list_t,
                              rd_kafka_topic_partition_list_destroy)
