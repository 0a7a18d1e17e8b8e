#include "backends/kafka/client.h"

#include "backends/kafka/spread.h"
#include "backends/kafka/trouble.h"
#include "job/clock.h"
#include "job/thread.h"

enum { CLOSE_PATIENCE_MS = 3000 };

static void on_log(const rd_kafka_t *rk, int level, const char *facility, const char *line) {
    trouble_log(((struct client *)rd_kafka_opaque(rk))->trouble, level, facility, line);
}

errand_status client_open(const struct client *model, rd_kafka_conf_t *conf, struct client **out) {
    struct client *client = g_memdup2(model, sizeof *model);
    pthread_mutex_init(&client->lock, NULL);
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    char problem[512];
    rd_kafka_type_t type = client->kind == CLIENT_PRODUCER ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER;
    client->rk = rd_kafka_new(type, conf, problem, sizeof problem);
    if (!client->rk) {
        rd_kafka_conf_destroy(conf);
        g_free(client);
        return errand_fail(ERRAND_INVALID, "kafka.properties: %s", problem);
    }
    client->topics = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                           (GDestroyNotify)rd_kafka_topic_destroy);
    client->spreads = g_ptr_array_new_with_free_func(g_free);
    *out = client;
    return ERRAND_OK;
}

static void *destroy_now(void *argument) {
    struct client *client = argument;
    g_hash_table_destroy(client->topics);
    rd_kafka_destroy_flags(client->rk, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    g_ptr_array_unref(client->spreads);
    g_free(client);
    return NULL;
}

void client_destroy(struct client *client) {
    if (!client)
        return;
    struct trouble *trouble = client->trouble;
    pthread_t thread;
    if (thread_create(&thread, "errand-close", destroy_now, client)) {
        destroy_now(client);
        return;
    }
    struct timespec deadline = clock_timespec(clock_wall_ms() + CLOSE_PATIENCE_MS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return;
    pthread_detach(thread);
    trouble_note_leak(trouble);
}

static rd_kafka_topic_t *open_topic(struct client *client, const char *name) {
    if (client->kind != CLIENT_PRODUCER)
        return rd_kafka_topic_new(client->rk, name, NULL);
    rd_kafka_topic_conf_t *conf = rd_kafka_default_topic_conf_dup(client->rk);
    struct spread *spread = g_new0(struct spread, 1);
    g_ptr_array_add(client->spreads, spread);
    spread_install(spread, conf);
    return rd_kafka_topic_new(client->rk, name, conf);
}

rd_kafka_topic_t *client_topic(struct client *client, const char *name) {
    pthread_mutex_lock(&client->lock);
    rd_kafka_topic_t *topic = g_hash_table_lookup(client->topics, name);
    if (!topic && (topic = open_topic(client, name)))
        g_hash_table_insert(client->topics, g_strdup(name), topic);
    pthread_mutex_unlock(&client->lock);
    return topic;
}
