#include "backends/kafka/cluster.h"

#include "backends/kafka/spread.h"
#include "job/backend.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

#include <inttypes.h>
#include <string.h>
#include <syslog.h>

enum {
    WARN_EVERY_MS = 10000,
    TROUBLE_LASTS_MS = 35000, /* librdkafka repeats a failure every 30 s */
    CLOSE_PATIENCE_MS = 3000,
    REACH_STEP_MS = 500,
    FIRST_GOOD_SCRAM = 0x02060100,
};

struct cluster {
    const struct settings *settings;
    char *client_id;

    pthread_mutex_t clients_lock;
    struct client *asker;
    GPtrArray *idle; /* may include the asker */

    pthread_mutex_t log_lock;
    bool warns, closed, leaked;
    char trouble[400];
    int64_t trouble_ms, warned_ms;
};

struct cluster *cluster_create(const struct settings *settings) {
    g_autofree char *worker = worker_name_create();
    struct cluster *cluster = g_new(struct cluster, 1);
    *cluster = (struct cluster){
        .settings = settings,
        .client_id = g_strdup_printf("errand/%s/%" PRId64, worker, settings->now_ms()),
        .clients_lock = PTHREAD_MUTEX_INITIALIZER,
        .idle = g_ptr_array_new_with_free_func((GDestroyNotify)client_destroy),
        .log_lock = PTHREAD_MUTEX_INITIALIZER,
        .warned_ms = -WARN_EVERY_MS,
    };
    return cluster;
}

void cluster_destroy(struct cluster *cluster) {
    if (!cluster)
        return;
    g_ptr_array_unref(cluster->idle);
    g_free(cluster->client_id);
    pthread_mutex_lock(&cluster->log_lock);
    cluster->closed = true;
    bool leaked = cluster->leaked;
    pthread_mutex_unlock(&cluster->log_lock);
    if (!leaked) /* or else a client may still log */
        g_free(cluster);
}

const struct settings *cluster_settings(const struct cluster *cluster) {
    return cluster->settings;
}

void cluster_warn_of_trouble(struct cluster *cluster) {
    pthread_mutex_lock(&cluster->log_lock);
    cluster->warns = true;
    pthread_mutex_unlock(&cluster->log_lock);
}

static void on_log(const rd_kafka_t *rk, int level, const char *facility, const char *line) {
    struct cluster *cluster = ((struct client *)rd_kafka_opaque(rk))->cluster;
    const char *after_thread = g_str_has_prefix(line, "[thrd:") ? strstr(line, "]: ") : NULL;
    if (after_thread)
        line = after_thread + strlen("]: ");
    int64_t now_ms = clock_steady_ms();
    errand_level shown = ERRAND_LEVEL_DEBUG;
    pthread_mutex_lock(&cluster->log_lock);
    if (level <= LOG_ERR && strcmp(facility, "FAIL") == 0) {
        g_strlcpy(cluster->trouble, line, sizeof cluster->trouble);
        cluster->trouble_ms = now_ms;
        if (cluster->warns && now_ms - cluster->warned_ms >= WARN_EVERY_MS) {
            cluster->warned_ms = now_ms;
            shown = ERRAND_LEVEL_WARNING;
        }
    }
    if (!cluster->closed)
        report(cluster->settings, shown, "kafka", "%s", line);
    pthread_mutex_unlock(&cluster->log_lock);
}

errand_status client_create(struct cluster *cluster, enum client_kind kind, rd_kafka_conf_t *conf,
                            void *owner, struct client **out) {
    struct client *client = g_new(struct client, 1);
    *client = (struct client){
        .kind = kind, .cluster = cluster, .owner = owner, .lock = PTHREAD_MUTEX_INITIALIZER};
    GHashTable *properties = cluster->settings->kafka.properties;
    if (!properties || !g_hash_table_contains(properties, "client.id"))
        rd_kafka_conf_set(conf, "client.id", cluster->client_id, NULL, 0);
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    char problem[512];
    rd_kafka_type_t type = kind == CLIENT_PRODUCER ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER;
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

void cluster_note_leak(struct cluster *cluster) {
    pthread_mutex_lock(&cluster->log_lock);
    cluster->leaked = true;
    pthread_mutex_unlock(&cluster->log_lock);
}

void client_destroy(struct client *client) {
    if (!client)
        return;
    struct cluster *cluster = client->cluster;
    pthread_t thread;
    if (thread_create(&thread, "errand-close", destroy_now, client)) {
        destroy_now(client);
        return;
    }
    struct timespec deadline = clock_timespec(clock_wall_ms() + CLOSE_PATIENCE_MS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return;
    pthread_detach(thread);
    cluster_note_leak(cluster);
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

static errand_status create_helper(struct cluster *cluster, enum client_kind kind,
                                   struct client **out) {
    return client_create(cluster, kind, properties_create(cluster->settings, kind, 0), NULL, out);
}

errand_status cluster_client(struct cluster *cluster, struct client **out) {
    errand_status status = ERRAND_OK;
    pthread_mutex_lock(&cluster->clients_lock);
    if (!cluster->asker && !(status = create_helper(cluster, CLIENT_READER, &cluster->asker)))
        g_ptr_array_add(cluster->idle, cluster->asker);
    if (!status)
        *out = cluster->asker;
    pthread_mutex_unlock(&cluster->clients_lock);
    return status;
}

errand_status cluster_borrow(struct cluster *cluster, enum client_kind kind, struct client **out) {
    struct client *client = NULL;
    pthread_mutex_lock(&cluster->clients_lock);
    for (size_t i = cluster->idle->len; !client && i-- > 0;)
        if (((struct client *)cluster->idle->pdata[i])->kind == kind)
            client = g_ptr_array_steal_index(cluster->idle, i);
    pthread_mutex_unlock(&cluster->clients_lock);
    if (!client)
        return create_helper(cluster, kind, out);
    *out = client;
    return ERRAND_OK;
}

void cluster_give_back(struct cluster *cluster, struct client *client) {
    pthread_mutex_lock(&cluster->clients_lock);
    g_ptr_array_add(cluster->idle, client);
    pthread_mutex_unlock(&cluster->clients_lock);
}

static char *trouble_since(struct cluster *cluster, int64_t since_ms) {
    pthread_mutex_lock(&cluster->log_lock);
    bool recent = *cluster->trouble && cluster->trouble_ms >= since_ms;
    char *trouble = recent ? g_strdup(cluster->trouble) : NULL;
    pthread_mutex_unlock(&cluster->log_lock);
    return trouble;
}

/* Waiting does not mend a wrong password or certificate. */
static bool was_turned_away(struct cluster *cluster, int64_t since_ms) {
    g_autofree char *trouble = trouble_since(cluster, since_ms);
    return trouble && (strstr(trouble, "SASL authentication error") ||
                       strstr(trouble, "certificate verify failed"));
}

errand_status cluster_reach(struct cluster *cluster, int patience_ms, int *brokers) {
    int64_t start_ms = clock_steady_ms(), left_ms = patience_ms;
    struct client *client;
    errand_status status = cluster_client(cluster, &client);
    if (status)
        return status;
    rd_kafka_resp_err_t error;
    for (int64_t step_ms = REACH_STEP_MS;; step_ms *= 2) {
        const struct rd_kafka_metadata *metadata;
        error = rd_kafka_metadata(client->rk, false, NULL, &metadata, (int)MIN(step_ms, left_ms));
        if (!error) {
            if (brokers)
                *brokers = metadata->broker_cnt;
            rd_kafka_metadata_destroy(metadata);
            return ERRAND_OK;
        }
        left_ms = start_ms + patience_ms - clock_steady_ms();
        if (left_ms <= 0 || step_ms > 8 * PATIENCE_MS || was_turned_away(cluster, start_ms))
            break;
    }
    return cluster_fail(cluster, error, "reach Kafka at %s", cluster->settings->kafka.brokers);
}

static const char *advice_on(const char *trouble) {
    if (strstr(trouble, "SCRAM") && rd_kafka_version() < FIRST_GOOD_SCRAM)
        return "; note that SCRAM with Kafka 4 needs librdkafka 2.6.1 or later, and fails like "
               "this with the older one in use";
    return "";
}

errand_status cluster_fail(struct cluster *cluster, rd_kafka_resp_err_t error, const char *format,
                           ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool is_local = error < RD_KAFKA_RESP_ERR__END;
    g_autofree char *trouble =
        is_local ? trouble_since(cluster, clock_steady_ms() - TROUBLE_LASTS_MS) : NULL;
    if (trouble)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot %s: %s%s", what, trouble,
                           advice_on(trouble));
    return errand_fail(ERRAND_UNAVAILABLE, "cannot %s: %s", what, rd_kafka_err2str(error));
}
