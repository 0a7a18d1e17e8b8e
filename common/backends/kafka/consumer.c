/* A consumer's life, and its thread. */
#include "backends/kafka/consumer_state.h"

#include "backends/kafka/health.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

enum {
    TICK_MS = 50,
    HANDOVER_TICK_MS = 5,
    LADDER_BATCH = 1024,
    GRACE_MS = 5000,
    COMPLAIN_EVERY_MS = 10000,
    QUEUE_BUDGET = 8 << 20, /* for the process */
    RELAY_BUDGET = 4 << 20,
    BUDGET_MIN = 256 << 10,
};

void consumer_wake_thread(struct consumer *consumer) {
    if (consumer->events)
        rd_kafka_queue_yield(consumer->events);
}

void consumer_complain(struct consumer *consumer, const char *what, const char *why) {
    int64_t now_ms = clock_steady_ms();
    if (consumer->complained_ms && now_ms - consumer->complained_ms < COMPLAIN_EVERY_MS)
        return;
    consumer->complained_ms = now_ms;
    report(consumer->kafka->settings, ERRAND_LEVEL_WARNING, "kafka", "handler %s %s: %s",
           consumer->handler->name, what, why);
}

/* Nothing depends on it, so it waits while the broker is in trouble. */
static void publish_health(struct consumer *consumer) {
    if (!consumer->health_is_new || consumer->stopping || !commits_are_flowing(consumer))
        return;
    g_autofree char *text = g_strdup(consumer->health_text);
    consumer->health_is_new = false;
    monitor_leave(&consumer->monitor);
    errand_status status = kafka_health_store(consumer->kafka, consumer->handler->name, text);
    monitor_enter(&consumer->monitor);
    consumer->health_is_new |= status != ERRAND_OK;
}

/* Returns how long the thread may sleep. */
static int tend(struct consumer *consumer) {
    membership_tend(consumer);
    FOR_EACH_PARTITION(partition, consumer) {
        if (partition->out_of_range && partition->tenure == TENURE_OWNED)
            partition_recover(partition);
    }
    relays_resend(consumer);
    publish_health(consumer);
    int64_t now_ms = consumer->kafka->settings->now_ms();
    bool more = consumer_may_read(consumer, ROLE_DELAY, now_ms) &&
                consumer_read(consumer, ROLE_DELAY, LADDER_BATCH, now_ms) > 0;
    int64_t wait_ms = consumer_steer(consumer, now_ms) - now_ms;
    commits_tend(consumer);
    if (more || (consumer->commits.wanted && commits_are_flowing(consumer)))
        return 0;
    bool handing_over = consumer->stopping || consumer->membership.grace_until_ms;
    return (int)CLAMP(wait_ms, 1, handing_over ? HANDOVER_TICK_MS : TICK_MS);
}

static void take_event(struct consumer *consumer, rd_kafka_event_t *event) {
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_REBALANCE)
        membership_rebalance(consumer, event);
    else if (rd_kafka_event_error(event))
        consumer_complain(consumer, "has trouble with its group",
                          rd_kafka_event_error_string(event));
}

static void *run(void *argument) {
    struct consumer *consumer = argument;
    monitor_enter(&consumer->monitor);
    for (;;) {
        int wait_ms = tend(consumer);
        if (consumer->stopping && membership_may_leave(consumer))
            break;
        monitor_leave(&consumer->monitor);
        g_autoptr(rd_kafka_event_t) event = rd_kafka_queue_poll(consumer->events, wait_ms);
        monitor_enter(&consumer->monitor);
        if (event)
            take_event(consumer, event);
    }
    monitor_leave(&consumer->monitor);
    membership_leave(consumer);
    return NULL;
}

static void on_jobs_fetched(rd_kafka_t *rk, void *consumer) {
    (void)rk;
    kafka_wake_engine(((struct consumer *)consumer)->kafka);
}

static void on_delays_fetched(rd_kafka_t *rk, void *consumer) {
    (void)rk;
    consumer_wake_thread(consumer);
}

static errand_status connect_consumer(struct consumer *consumer, size_t siblings) {
    rd_kafka_conf_t *conf = properties_create(consumer->kafka->settings, CLIENT_WORKER, siblings);
    rd_kafka_conf_set(conf, "group.id", consumer->route->group, NULL, 0);
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_REBALANCE);
    membership_watch_joins(conf);
    consumer->commits.session_ms = properties_number(conf, "session.timeout.ms");
    consumer->membership.grace_ms =
        MIN(GRACE_MS, properties_number(conf, "max.poll.interval.ms") / 2);
    errand_status status =
        client_create(consumer->kafka->cluster, CLIENT_WORKER, conf, consumer, &consumer->client);
    if (status)
        return status;
    rd_kafka_t *rk = consumer->client->rk;
    consumer->events = rd_kafka_queue_get_consumer(rk);
    consumer->commits.answers = rd_kafka_queue_new(rk);
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        consumer->topics[role] = client_topic(consumer->client, consumer->route->topics[role]);
        consumer->records[role] = rd_kafka_queue_new(rk);
        rd_kafka_queue_cb_event_enable(consumer->records[role],
                                       role == ROLE_DELAY ? on_delays_fetched : on_jobs_fetched,
                                       consumer);
    }
    g_autoptr(rd_kafka_topic_partition_list_t) topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, consumer->route->topics[ROLE_SOURCE],
                                      RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t error = rd_kafka_subscribe(rk, topics);
    if (error)
        return cluster_fail(consumer->kafka->cluster, error, "join group %s",
                            consumer->route->group);
    return ERRAND_OK;
}

static void disconnect_consumer(struct consumer *consumer) {
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        if (consumer->records[role])
            rd_kafka_queue_cb_event_enable(consumer->records[role], NULL, NULL);
        g_clear_pointer(&consumer->records[role], rd_kafka_queue_destroy);
    }
    g_clear_pointer(&consumer->commits.answers, rd_kafka_queue_destroy);
    monitor_enter(&consumer->monitor);
    g_clear_pointer(&consumer->events, rd_kafka_queue_destroy);
    monitor_leave(&consumer->monitor);
    if (consumer->client && membership_bars_destruction(consumer))
        cluster_note_leak(consumer->kafka->cluster);
    else
        client_destroy(consumer->client);
    consumer->client = NULL;
}

errand_status consumer_start(struct kafka *kafka, const struct handler_settings *handler,
                             size_t siblings, struct consumer **out) {
    struct consumer *consumer = g_new(struct consumer, 1);
    *consumer = (struct consumer){
        .kafka = kafka,
        .handler = handler,
        .route = route_create(kafka->settings, handler->name, handler->queue, handler->topic),
        .monitor = MONITOR_INIT,
        .health_is_new = kafka_health_is_stored(kafka, handler->name),
        .partitions = g_ptr_array_new(),
        .queue_budget = MAX(QUEUE_BUDGET / siblings, BUDGET_MIN),
        .relay_budget = MAX(RELAY_BUDGET / siblings, BUDGET_MIN),
        .commits = {.text_limit = CHECKPOINT_TEXT_MAX, .copied_ms = clock_steady_ms()},
        .membership.awaited = g_array_new(false, false, sizeof(int32_t)),
    };
    for (enum role role = 0; role < ROLE_COUNT; role++)
        consumer->by_number[role] = g_ptr_array_new();
    errand_status status = connect_consumer(consumer, siblings);
    if (status || (status = thread_create(&consumer->thread, "errand-group", run, consumer))) {
        disconnect_consumer(consumer);
        consumer_destroy(consumer);
        return status;
    }
    *out = consumer;
    return ERRAND_OK;
}

void consumer_stop(struct consumer *consumer) {
    monitor_enter(&consumer->monitor);
    consumer->stopping = true;
    consumer->membership.stopped_ms = clock_steady_ms();
    consumer_wake_thread(consumer);
    monitor_leave(&consumer->monitor);
}

void consumer_join(struct consumer *consumer) {
    pthread_join(consumer->thread, NULL);
    disconnect_consumer(consumer);
}

void consumer_destroy(struct consumer *consumer) {
    if (!consumer)
        return;
    relays_drop(consumer);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        g_ptr_array_unref(consumer->by_number[role]);
    g_ptr_array_unref(consumer->partitions);
    g_array_unref(consumer->membership.awaited);
    route_destroy(consumer->route);
    g_free(consumer->health_text);
    g_free(consumer);
}

const struct handler_settings *consumer_handler(const struct consumer *consumer) {
    return consumer->handler;
}

const struct route *consumer_route(const struct consumer *consumer) {
    return consumer->route;
}

bool consumer_leads(struct consumer *consumer) {
    monitor_enter(&consumer->monitor);
    const GPtrArray *source = consumer->by_number[ROLE_SOURCE];
    bool leads = source->len > 0 && source->pdata[0];
    monitor_leave(&consumer->monitor);
    return leads;
}
