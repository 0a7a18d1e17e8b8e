#include "backends/kafka/sender.h"

#include "backends/kafka/monitor.h"
#include "job/clock.h"

enum {
    SLICE = 65536, /* records outstanding for one shipment */
    FIRST_NUDGE_MS = 2,
};

struct sender {
    struct cluster *cluster;
    pthread_mutex_t renewal;
    pthread_rwlock_t lock; /* over `client`; after `renewal` and any consumer's lock */
    struct client *client;
    atomic_bool has_delivered;
};

struct sender *kafka_sender_create(struct cluster *cluster) {
    struct sender *sender = g_new(struct sender, 1);
    *sender = (struct sender){.cluster = cluster,
                              .renewal = PTHREAD_MUTEX_INITIALIZER,
                              .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
    return sender;
}

static void on_event(rd_kafka_t *rk, rd_kafka_event_t *event, void *opaque) {
    (void)rk;
    struct sender *sender = ((struct client *)opaque)->owner;
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_DR) {
        sender->has_delivered = true;
        for (const rd_kafka_message_t *message; (message = rd_kafka_event_message_next(event));) {
            struct delivery *delivery = message->_private;
            delivery->done(delivery, message);
        }
    }
    rd_kafka_event_destroy(event);
}

static void deliver_in_background(rd_kafka_t *rk, bool enable) {
    g_autoptr(rd_kafka_queue_t) main = rd_kafka_queue_get_main(rk);
    g_autoptr(rd_kafka_queue_t) background = rd_kafka_queue_get_background(rk);
    rd_kafka_queue_forward(main, enable ? background : NULL);
}

static errand_status create_client(struct sender *sender, struct client **out) {
    rd_kafka_conf_t *conf =
        properties_create(cluster_settings(sender->cluster), CLIENT_PRODUCER, 0);
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR);
    rd_kafka_conf_set_background_event_cb(conf, on_event);
    errand_status status = client_create(sender->cluster, CLIENT_PRODUCER, conf, sender, out);
    if (!status)
        deliver_in_background((*out)->rk, true);
    return status;
}

static void replace_client(struct sender *sender, struct client *client) {
    pthread_rwlock_wrlock(&sender->lock);
    struct client *old = sender->client;
    sender->client = client;
    pthread_rwlock_unlock(&sender->lock);
    if (!old)
        return;
    do
        rd_kafka_purge(old->rk, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT |
                                    RD_KAFKA_PURGE_F_NON_BLOCKING);
    while (rd_kafka_flush(old->rk, 100));
    deliver_in_background(old->rk, false);
    client_destroy(old);
    sender->has_delivered = false;
}

void kafka_sender_destroy(struct sender *sender) {
    if (!sender)
        return;
    replace_client(sender, NULL);
    g_free(sender);
}

errand_status sender_prepare(struct sender *sender) {
    errand_status status = ERRAND_OK;
    struct client *client;
    pthread_mutex_lock(&sender->renewal);
    if ((!sender->client || rd_kafka_fatal_error(sender->client->rk, NULL, 0)) &&
        !(status = create_client(sender, &client)))
        replace_client(sender, client);
    pthread_mutex_unlock(&sender->renewal);
    return status;
}

/* Remembers the last topic, and the time, to spare a run of records the look-ups. */
struct outlet {
    struct client *client;
    const char *name;
    rd_kafka_topic_t *topic;
    int64_t timestamp_ms; /* or 0, for librdkafka to read the clock */
};

static rd_kafka_resp_err_t produce(struct outlet *outlet, const struct parcel *parcel,
                                   struct delivery *delivery) {
    if (outlet->client && outlet->name != parcel->topic) {
        outlet->name = parcel->topic;
        outlet->topic = client_topic(outlet->client, parcel->topic);
    }
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR__STATE;
    /* With a list of headers that is ours, librdkafka never frees it on failure. */
    if (outlet->topic)
        error = rd_kafka_producev(
            outlet->client->rk, RD_KAFKA_V_RKT(outlet->topic),
            RD_KAFKA_V_PARTITION(parcel->partition),
            RD_KAFKA_V_KEY(parcel->key, parcel->key ? strlen(parcel->key) : 0),
            RD_KAFKA_V_VALUE((void *)parcel->value, parcel->size),
            RD_KAFKA_V_HEADERS(parcel->headers), RD_KAFKA_V_TIMESTAMP(outlet->timestamp_ms),
            RD_KAFKA_V_OPAQUE(delivery), RD_KAFKA_V_END);
    if (error && parcel->headers)
        rd_kafka_headers_destroy(parcel->headers);
    return error;
}

rd_kafka_resp_err_t sender_post(struct sender *sender, const struct parcel *parcel,
                                struct delivery *delivery) {
    pthread_rwlock_rdlock(&sender->lock);
    rd_kafka_resp_err_t error =
        produce(&(struct outlet){.client = sender->client}, parcel, delivery);
    pthread_rwlock_unlock(&sender->lock);
    return error;
}

/* Part of a shipment, on its way. */
struct slice {
    const struct shipment *shipment;
    size_t first;
    struct slot {
        struct delivery delivery;
        struct slice *slice;
    } * slots;
    atomic_size_t undecided;
    struct monitor monitor;
    bool decided;
    rd_kafka_resp_err_t error;
    char topic[256]; /* of the error */
};

static void note_failure(struct slice *slice, rd_kafka_resp_err_t error, const char *topic) {
    monitor_enter(&slice->monitor);
    if (!slice->error) {
        slice->error = error;
        g_strlcpy(slice->topic, topic, sizeof slice->topic);
    }
    monitor_leave(&slice->monitor);
}

static void decide(struct slice *slice, size_t count) {
    if (atomic_fetch_sub(&slice->undecided, count) != count)
        return;
    monitor_enter(&slice->monitor);
    slice->decided = true;
    monitor_notify(&slice->monitor);
    monitor_leave(&slice->monitor);
}

static void on_slot_done(struct delivery *delivery, const rd_kafka_message_t *message) {
    struct slot *slot = (struct slot *)delivery;
    struct slice *slice = slot->slice;
    const struct shipment *shipment = slice->shipment;
    /* A broker may acknowledge a resent batch without saying where it is. */
    bool placeless = shipment->stored && message->offset < 0;
    if (message->err || placeless)
        note_failure(slice, message->err ? message->err : RD_KAFKA_RESP_ERR__NO_OFFSET,
                     rd_kafka_topic_name(message->rkt));
    else if (shipment->stored)
        shipment->stored(shipment->context, slice->first + (slot - slice->slots),
                         message->partition, message->offset);
    decide(slice, 1);
}

static void post_slice(struct sender *sender, struct slice *slice, size_t count) {
    pthread_rwlock_rdlock(&sender->lock);
    struct outlet outlet = {.client = sender->client, .timestamp_ms = clock_wall_ms()};
    for (size_t i = 0; i < count; i++) {
        struct parcel parcel = {.partition = RD_KAFKA_PARTITION_UA};
        slice->shipment->pack(slice->shipment->context, slice->first + i, &parcel);
        slice->slots[i] = (struct slot){{on_slot_done}, slice};
        rd_kafka_resp_err_t error = produce(&outlet, &parcel, &slice->slots[i].delivery);
        if (error) {
            note_failure(slice, error, parcel.topic);
            decide(slice, count - i);
            break;
        }
    }
    pthread_rwlock_unlock(&sender->lock);
}

static bool await_slice(struct slice *slice, int64_t wait_ms) {
    int64_t deadline_ms = clock_steady_ms() + wait_ms;
    monitor_enter(&slice->monitor);
    while (!slice->decided && monitor_wait(&slice->monitor, deadline_ms))
        continue;
    bool decided = slice->decided;
    monitor_leave(&slice->monitor);
    return decided;
}

/* A new idempotent producer asks for its id when metadata arrives while a broker is connected, and
 * otherwise only twice a second. */
static void nudge(struct sender *sender) {
    pthread_rwlock_rdlock(&sender->lock);
    const struct rd_kafka_metadata *metadata;
    if (sender->client && !rd_kafka_metadata(sender->client->rk, false, NULL, &metadata, 100))
        rd_kafka_metadata_destroy(metadata);
    pthread_rwlock_unlock(&sender->lock);
}

/* While any broker answers, a new leader may be on its way and is worth the producer's whole
 * time-out. When none does, the records are failed sooner. */
static errand_status see_through(struct sender *sender, struct slice *slice) {
    for (int64_t wait_ms = FIRST_NUDGE_MS; wait_ms < 500 && !sender->has_delivered; wait_ms *= 2)
        if (!await_slice(slice, wait_ms))
            nudge(sender);
    errand_status status = ERRAND_OK;
    while (!await_slice(slice, PATIENCE_MS)) {
        if (!(status = cluster_reach(sender->cluster, PING_MS, NULL)))
            continue;
        pthread_mutex_lock(&sender->renewal);
        if (!await_slice(slice, 0))
            replace_client(sender, NULL);
        pthread_mutex_unlock(&sender->renewal);
    }
    if (!slice->error)
        return ERRAND_OK;
    return status ? status
                  : cluster_fail(sender->cluster, slice->error, "write to topic %s", slice->topic);
}

errand_status sender_ship(struct sender *sender, const struct shipment *shipment) {
    errand_status status = shipment->count ? sender_prepare(sender) : ERRAND_OK;
    g_autofree struct slot *slots = g_new(struct slot, MIN(shipment->count, SLICE));
    for (size_t first = 0; !status && first < shipment->count; first += SLICE) {
        size_t count = MIN(shipment->count - first, SLICE);
        struct slice slice = {shipment, first, slots, count, .monitor = MONITOR_INIT};
        post_slice(sender, &slice, count);
        status = see_through(sender, &slice);
    }
    return status;
}

static void pack_from_array(void *context, size_t index, struct parcel *parcel) {
    struct parcel *parcels = context;
    *parcel = parcels[index];
    parcels[index].headers = NULL;
}

errand_status sender_ship_parcels(struct sender *sender, struct parcel *parcels, size_t count) {
    errand_status status =
        sender_ship(sender, &(struct shipment){count, pack_from_array, .context = parcels});
    for (size_t i = 0; i < count; i++)
        g_clear_pointer(&parcels[i].headers, rd_kafka_headers_destroy);
    return status;
}
