/* The process's one producer. It is created when first needed, and again if it fails for good. */
#pragma once

#include "backends/kafka/cluster.h"
#include "backends/kafka/record.h"

struct sender;

struct parcel {
    const char *topic;
    int32_t partition; /* or RD_KAFKA_PARTITION_UA: by key, and spread evenly without one */
    const char *key;   /* or NULL; copied */
    const void *value; /* not copied, so it must last until the delivery; NULL for a tombstone */
    size_t size;
    rd_kafka_headers_t *headers; /* or NULL; taken */
};

struct sender *kafka_sender_create(struct cluster *cluster);
/* Fails what is still undelivered. */
void kafka_sender_destroy(struct sender *sender);

/* Creates the producer, or replaces a broken one. That fails its undelivered records and waits for
 * their callbacks, so hold no lock that they take. */
errand_status sender_prepare(struct sender *sender);

struct delivery {
    /* On the producer's thread. `message->err` says whether it is stored. */
    void (*done)(struct delivery *delivery, const rd_kafka_message_t *message);
};

/* Never waits. `delivery` is told the outcome unless this returns an error. */
rd_kafka_resp_err_t sender_post(struct sender *sender, const struct parcel *parcel,
                                struct delivery *delivery);

struct shipment {
    size_t count;
    void (*pack)(void *context, size_t index, struct parcel *parcel);
    /* Or NULL. On the producer's thread. */
    void (*stored)(void *context, size_t index, int32_t partition, int64_t offset);
    void *context;
};

/* Returns once every record is stored, or some have failed and none is undecided. */
errand_status sender_ship(struct sender *sender, const struct shipment *shipment);
/* The same for an array of parcels. */
errand_status sender_ship_parcels(struct sender *sender, struct parcel *parcels, size_t count);
