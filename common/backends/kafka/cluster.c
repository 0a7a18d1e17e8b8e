#include "backends/kafka/cluster.h"

#include "backends/kafka/trouble.h"
#include "job/backend.h"
#include "job/clock.h"
#include "job/names.h"

#include <inttypes.h>

enum { REACH_STEP_MS = 500 };

struct cluster {
    const struct settings *settings;
    char *client_id;
    struct trouble *trouble;

    pthread_mutex_t clients_lock;
    struct client *asker;
    GPtrArray *idle; /* may include the asker */
};

struct cluster *cluster_create(const struct settings *settings) {
    g_autofree char *worker = worker_name_create();
    struct cluster *cluster = g_new(struct cluster, 1);
    *cluster = (struct cluster){
        .settings = settings,
        .client_id = g_strdup_printf("errand/%s/%" PRId64, worker, settings->now_ms()),
        .clients_lock = PTHREAD_MUTEX_INITIALIZER,
        .idle = g_ptr_array_new_with_free_func((GDestroyNotify)client_destroy),
        .trouble = trouble_create(settings),
    };
    return cluster;
}

void cluster_destroy(struct cluster *cluster) {
    if (!cluster)
        return;
    g_ptr_array_unref(cluster->idle);
    g_free(cluster->client_id);
    trouble_destroy(cluster->trouble);
    g_free(cluster);
}

const struct settings *cluster_settings(const struct cluster *cluster) {
    return cluster->settings;
}

void cluster_warn_of_trouble(struct cluster *cluster) {
    trouble_start_warning(cluster->trouble);
}

void cluster_note_leak(struct cluster *cluster) {
    trouble_note_leak(cluster->trouble);
}

errand_status client_create(struct cluster *cluster, enum client_kind kind, rd_kafka_conf_t *conf,
                            void *owner, struct client **out) {
    GHashTable *properties = cluster->settings->kafka.properties;
    if (!properties || !g_hash_table_contains(properties, "client.id"))
        rd_kafka_conf_set(conf, "client.id", cluster->client_id, NULL, 0);
    struct client model = {
        .kind = kind, .cluster = cluster, .owner = owner, .trouble = cluster->trouble};
    return client_open(&model, conf, out);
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
        /* Waiting does not mend a wrong password or certificate. */
        if (left_ms <= 0 || step_ms > 8 * PATIENCE_MS ||
            trouble_was_turned_away(cluster->trouble, start_ms))
            break;
    }
    return cluster_fail(cluster, error, "reach Kafka at %s", cluster->settings->kafka.brokers);
}

errand_status cluster_fail(struct cluster *cluster, rd_kafka_resp_err_t error, const char *format,
                           ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool is_local = error < RD_KAFKA_RESP_ERR__END;
    g_autofree char *trouble = is_local ? trouble_explain(cluster->trouble) : NULL;
    return errand_fail(ERRAND_UNAVAILABLE, "cannot %s: %s", what,
                       trouble ? trouble : rd_kafka_err2str(error));
}
