#include "backends/kafka/backend.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/consumer.h"
#include "backends/kafka/graveyard.h"
#include "backends/kafka/ladder.h"
#include "backends/kafka/results.h"
#include "backends/kafka/roster.h"
#include "backends/kafka/submit.h"
#include "backends/kafka/ticks.h"
#include "backends/kafka/topics.h"
#include "backends/kafka/trimmer.h"
#include "job/names.h"

static void need(GArray *needs, struct topic_need topic) {
    for (size_t i = 0; i < needs->len; i++)
        if (g_str_equal(g_array_index(needs, struct topic_need, i).name, topic.name))
            return;
    g_array_append_val(needs, topic);
}

/* The ready topic is as wide as the source, so that a key has the same partition in both. */
static errand_status add_needs(struct kafka *kafka, const struct route *route, GArray *needs) {
    struct topic_shape source;
    errand_status status = admin_topic_shape(kafka->cluster, route->topics[ROLE_SOURCE], &source);
    if (status)
        return status;
    int width = source.partitions ? source.partitions : kafka->settings->kafka.partitions;
    enum topic_kind kind = route->foreign ? TOPIC_FOREIGN : TOPIC_QUEUE;
    need(needs, (struct topic_need){route->topics[ROLE_SOURCE], kind, width, false});
    need(needs, (struct topic_need){route->topics[ROLE_READY], TOPIC_COPIES, width, false});
    need(needs, (struct topic_need){route->topics[ROLE_DELAY], TOPIC_COPIES, LADDER_RUNGS, true});
    need(needs, (struct topic_need){route->dead, TOPIC_DEAD, 1, false});
    need(needs, (struct topic_need){route->results, TOPIC_COPIES, 1, false});
    return ERRAND_OK;
}

static errand_status enrol(struct kafka *kafka, const struct handler_settings *const *handlers,
                           size_t count) {
    g_autoptr(GPtrArray) routes = g_ptr_array_new_with_free_func((GDestroyNotify)route_destroy);
    g_autoptr(GArray) needs = g_array_new(false, false, sizeof(struct topic_need));
    g_autofree char *registry = registry_topic_name(kafka->settings);
    need(needs, (struct topic_need){registry, TOPIC_REGISTRY, 1, false});
    errand_status status = cluster_reach(kafka->cluster, PATIENCE_MS, NULL);
    for (size_t i = 0; !status && i < count; i++) {
        g_ptr_array_add(routes, route_create(kafka->settings, handlers[i]->name, handlers[i]->queue,
                                             handlers[i]->topic));
        status = add_needs(kafka, routes->pdata[i], needs);
    }
    if (!status)
        status = topics_ensure(kafka->cluster, (struct topic_need *)needs->data, needs->len);
    for (size_t i = 0; !status && i < count; i++)
        status = roster_enrol(kafka, routes->pdata[i], handlers[i]->start);
    return status;
}

static struct consumer *consumer_for(const struct kafka *kafka,
                                     const struct handler_settings *handler) {
    for (size_t i = 0; i < kafka->consumers->len; i++)
        if (consumer_handler(kafka->consumers->pdata[i]) == handler)
            return kafka->consumers->pdata[i];
    return NULL;
}

/* Those of `list` that are not in `staying` leave their groups side by side. They are freed at the
 * end, since records that they have sent may still be on their way. */
static void dismiss_consumers(struct kafka *kafka, const GPtrArray *list, GPtrArray *staying) {
    guint first = kafka->former_consumers->len;
    for (size_t i = 0; i < list->len; i++) {
        if (staying && g_ptr_array_find(staying, list->pdata[i], NULL))
            continue;
        consumer_stop(list->pdata[i]);
        g_ptr_array_add(kafka->former_consumers, list->pdata[i]);
    }
    for (guint i = first; i < kafka->former_consumers->len; i++)
        consumer_join(kafka->former_consumers->pdata[i]);
}

static errand_status enrol_new(struct kafka *kafka, const struct handler_settings *const *handlers,
                               size_t count) {
    g_autoptr(GPtrArray) new = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (!consumer_for(kafka, handlers[i]))
            g_ptr_array_add(new, (void *)handlers[i]);
    /* Schedules need the registry's topic, even where there is no handler. */
    bool has_use_for_topics =
        new->len > 0 || (!kafka->trimmer && kafka->settings->schedules->len > 0);
    return has_use_for_topics
               ? enrol(kafka, (const struct handler_settings *const *)new->pdata, new->len)
               : ERRAND_OK;
}

static errand_status kafka_subscribe(struct backend *backend,
                                     const struct handler_settings *const *handlers, size_t count) {
    struct kafka *kafka = kafka_of(backend);
    g_autoptr(GPtrArray) consumers = g_ptr_array_new();
    errand_status status = enrol_new(kafka, handlers, count);
    for (size_t i = 0; !status && i < count; i++) {
        struct consumer *consumer = consumer_for(kafka, handlers[i]);
        if (consumer || !(status = consumer_start(kafka, handlers[i], count, &consumer)))
            g_ptr_array_add(consumers, consumer);
    }
    if (!status && count > 0 && !kafka->trimmer)
        status = trimmer_start(kafka, &kafka->trimmer);
    if (status) {
        dismiss_consumers(kafka, consumers, kafka->consumers);
        return status;
    }
    g_autoptr(GPtrArray) before = kafka->consumers;
    pthread_mutex_lock(&kafka->consumers_lock);
    kafka->consumers = g_steal_pointer(&consumers);
    pthread_mutex_unlock(&kafka->consumers_lock);
    dismiss_consumers(kafka, before, kafka->consumers);
    cluster_warn_of_trouble(kafka->cluster);
    return ERRAND_OK;
}

static errand_status kafka_exchange(struct backend *backend, struct exchange *exchange) {
    struct kafka *kafka = kafka_of(backend);
    while (exchange->settled.first)
        consumer_settle(&exchange->settled);
    bool idle = true;
    for (size_t i = 0; i < kafka->consumers->len; i++) {
        consumer_claim(kafka->consumers->pdata[i], &exchange->claims[i], &exchange->next_ms);
        idle &= exchange->claims[i].jobs.count == 0;
    }
    exchange->empty =
        exchange->ask_if_empty && idle && kafka_is_empty(kafka, &exchange->retries_left);
    return ERRAND_OK;
}

static void kafka_close(struct backend *backend) {
    struct kafka *kafka = kafka_of(backend);
    dismiss_consumers(kafka, kafka->consumers, NULL);
    trimmer_stop(kafka->trimmer);
    kafka_results_destroy(kafka->results);
    kafka_sender_destroy(kafka->sender);
    g_ptr_array_unref(kafka->former_consumers);
    g_ptr_array_unref(kafka->consumers);
    graveyard_destroy(kafka->graveyard);
    outlets_destroy(kafka->outlets);
    registry_destroy(kafka->registry);
    cluster_destroy(kafka->cluster);
    g_free(kafka->worker_name);
    g_free(kafka->claimant);
    g_free(kafka);
}

static errand_status kafka_ping(struct backend *backend) {
    return cluster_reach(kafka_of(backend)->cluster, PING_MS, NULL);
}

static const struct backend_ops kafka_ops = {
    .close = kafka_close,
    .put = kafka_put,
    .watch = kafka_watch,
    .subscribe = kafka_subscribe,
    .exchange = kafka_exchange,
    .tick = kafka_tick,
    .list_ticks = kafka_list_ticks,
    .stats = kafka_stats,
    .workers = kafka_workers,
    .find = kafka_find,
    .control = kafka_control,
    .ping = kafka_ping,
};

static errand_status open_kafka(const struct settings *settings, struct backend_host host,
                                struct backend **out) {
    struct kafka *kafka = g_new(struct kafka, 1);
    *kafka = (struct kafka){
        .backend = {&kafka_ops, settings, .host = host},
        .settings = settings,
        .worker_name = worker_name_create(),
        .claimant = g_uuid_string_random(),
        .cluster = cluster_create(settings),
        .outlets = outlets_create(),
        .consumers_lock = PTHREAD_MUTEX_INITIALIZER,
        .consumers = g_ptr_array_new(),
        .former_consumers = g_ptr_array_new_with_free_func((GDestroyNotify)consumer_destroy),
    };
    kafka->sender = kafka_sender_create(kafka->cluster);
    kafka->registry = registry_create(kafka->cluster, kafka->sender, ticks_judge);
    kafka->graveyard = graveyard_create(kafka->cluster);
    kafka->results = kafka_results_create(kafka);
    *out = &kafka->backend;
    return ERRAND_OK;
}

const struct backend_kind kafka_kind = {MODE_KAFKA, "kafka mode",
                                        FEATURE_BACKLOG | FEATURE_EDIT | FEATURE_AWAIT,
                                        properties_check, open_kafka};

/* Jobs then reach the broker through a SQLite file, and nobody is left to wait for them. */
const struct backend_kind kafka_outbox_kind = {MODE_KAFKA, "kafka mode with kafka.outbox",
                                               FEATURE_BACKLOG | FEATURE_EDIT | FEATURE_TRANSACTION,
                                               properties_check, open_kafka};
