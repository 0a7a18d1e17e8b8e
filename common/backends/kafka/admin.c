#include "backends/kafka/admin.h"

#include "job/clock.h"

#include <string.h>

enum { RETRY_PAUSE_US = 30000 };

void admin_call_allow(admin_call *call, int patience_ms) {
    call->patience_ms = patience_ms;
    rd_kafka_AdminOptions_set_request_timeout(call->options, patience_ms, NULL, 0);
    rd_kafka_AdminOptions_set_operation_timeout(call->options, patience_ms - 1000, NULL, 0);
}

void admin_call_begin_with(admin_call *call, const struct client *client) {
    *call = (admin_call){.cluster = client->cluster,
                         .rk = client->rk,
                         .options = rd_kafka_AdminOptions_new(client->rk, RD_KAFKA_ADMIN_OP_ANY),
                         .queue = rd_kafka_queue_new(client->rk)};
    admin_call_allow(call, PATIENCE_MS);
}

errand_status admin_call_begin(admin_call *call, struct cluster *cluster) {
    struct client *client;
    errand_status status = cluster_client(cluster, &client);
    if (!status)
        admin_call_begin_with(call, client);
    return status;
}

errand_status admin_call_await(admin_call *call, const char *what, const char *name) {
    call->answer = rd_kafka_queue_poll(call->queue, call->patience_ms + 1000);
    rd_kafka_resp_err_t error =
        call->answer ? rd_kafka_event_error(call->answer) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    return error ? cluster_fail(call->cluster, error, "%s %s", what, name) : ERRAND_OK;
}

void admin_call_finish(admin_call *call) {
    g_clear_pointer(&call->answer, rd_kafka_event_destroy);
    g_clear_pointer(&call->options, rd_kafka_AdminOptions_destroy);
    g_clear_pointer(&call->queue, rd_kafka_queue_destroy);
}

/* What a broker says while a topic or a coordinator is moving or starting. */
static bool will_pass(rd_kafka_resp_err_t error) {
    switch (error) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
        return true;
    default:
        return false;
    }
}

bool admin_try_again(rd_kafka_resp_err_t error, int64_t deadline_ms) {
    if (!will_pass(error) || clock_steady_ms() >= deadline_ms)
        return false;
    g_usleep(RETRY_PAUSE_US);
    return true;
}

static int left_until(int64_t deadline_ms) {
    return (int)MAX(deadline_ms - clock_steady_ms(), 1);
}

/* Of one topic, or of all if it is NULL. */
static errand_status fetch_metadata(struct cluster *cluster, const char *topic,
                                    const struct rd_kafka_metadata **out) {
    struct client *client;
    errand_status status = cluster_client(cluster, &client);
    if (status)
        return status;
    rd_kafka_topic_t *handle = topic ? client_topic(client, topic) : NULL;
    if (topic && !handle)
        return errand_fail(ERRAND_INVALID, "%s cannot be the name of a topic", topic);
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    rd_kafka_resp_err_t error;
    do
        error = rd_kafka_metadata(client->rk, !topic, handle, out, left_until(deadline_ms));
    while (admin_try_again(error, deadline_ms));
    if (error)
        return cluster_fail(cluster, error, "reach Kafka at %s",
                            cluster_settings(cluster)->kafka.brokers);
    return ERRAND_OK;
}

errand_status admin_topic_shape(struct cluster *cluster, const char *topic,
                                struct topic_shape *out) {
    const struct rd_kafka_metadata *metadata = NULL;
    errand_status status = fetch_metadata(cluster, topic, &metadata);
    if (!metadata)
        return status;
    const struct rd_kafka_metadata_topic *found = metadata->topics;
    struct topic_shape shape = {.partitions = metadata->topic_cnt ? found->partition_cnt : 0};
    shape.led = shape.partitions > 0;
    for (int i = 0; i < shape.partitions; i++) {
        shape.replicas = MAX(shape.replicas, found->partitions[i].replica_cnt);
        shape.led &= found->partitions[i].leader >= 0;
    }
    if (metadata->topic_cnt && found->err && !will_pass(found->err))
        status = cluster_fail(cluster, found->err, "use topic %s", topic);
    else
        *out = shape;
    rd_kafka_metadata_destroy(metadata);
    return status;
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

errand_status admin_topic_names(struct cluster *cluster, GPtrArray **out) {
    const struct rd_kafka_metadata *metadata = NULL;
    errand_status status = fetch_metadata(cluster, NULL, &metadata);
    if (!metadata)
        return status;
    *out = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < metadata->topic_cnt; i++)
        g_ptr_array_add(*out, g_strdup(metadata->topics[i].topic));
    g_ptr_array_sort(*out, by_name);
    rd_kafka_metadata_destroy(metadata);
    return ERRAND_OK;
}

rd_kafka_resp_err_t admin_first_error(const rd_kafka_topic_partition_list_t *list) {
    for (int i = 0; list && i < list->cnt; i++)
        if (list->elems[i].err)
            return list->elems[i].err;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

errand_status admin_offsets_at(struct cluster *cluster, rd_kafka_topic_partition_list_t *list,
                               int64_t when) {
    struct client *client;
    errand_status status = cluster_client(cluster, &client);
    if (status || list->cnt == 0)
        return status;
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    rd_kafka_resp_err_t error;
    do {
        for (int i = 0; i < list->cnt; i++) {
            list->elems[i].offset = when;
            list->elems[i].err = RD_KAFKA_RESP_ERR_NO_ERROR;
        }
        error = rd_kafka_offsets_for_times(client->rk, list, left_until(deadline_ms));
        error = error ? error : admin_first_error(list);
    } while (admin_try_again(error, deadline_ms));
    if (error)
        return cluster_fail(cluster, error, "look up the offsets of %s", list->elems[0].topic);
    return ERRAND_OK;
}

errand_status admin_topic_offsets(struct cluster *cluster, const char *topic, int64_t when,
                                  rd_kafka_topic_partition_list_t **out) {
    struct topic_shape shape = {0};
    errand_status status = admin_topic_shape(cluster, topic, &shape);
    if (status)
        return status;
    g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add_range(list, topic, 0, shape.partitions - 1);
    if (!(status = admin_offsets_at(cluster, list, when)))
        *out = g_steal_pointer(&list);
    return status;
}

errand_status admin_delete_records(struct cluster *cluster,
                                   const rd_kafka_topic_partition_list_t *before) {
    g_auto(admin_call) call = {0};
    errand_status status = admin_call_begin(&call, cluster);
    if (status || before->cnt == 0)
        return status;
    rd_kafka_DeleteRecords_t *request = rd_kafka_DeleteRecords_new(before);
    rd_kafka_DeleteRecords(call.rk, &request, 1, call.options, call.queue);
    rd_kafka_DeleteRecords_destroy(request);
    if ((status = admin_call_await(&call, "trim", before->elems[0].topic)))
        return status;
    rd_kafka_resp_err_t error =
        admin_first_error(rd_kafka_DeleteRecords_result_offsets(call.answer));
    return error ? cluster_fail(cluster, error, "trim %s", before->elems[0].topic) : ERRAND_OK;
}

/* A worker that still saw the topic would not create it again. */
static errand_status await_absence(struct cluster *cluster, const char *topic) {
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    struct topic_shape shape = {0};
    errand_status status;
    while (!(status = admin_topic_shape(cluster, topic, &shape)) && shape.partitions > 0) {
        if (clock_steady_ms() >= deadline_ms)
            return cluster_fail(cluster, RD_KAFKA_RESP_ERR__TIMED_OUT, "delete topic %s", topic);
        g_usleep(RETRY_PAUSE_US);
    }
    return status;
}

errand_status admin_delete_topic(struct cluster *cluster, const char *topic) {
    g_auto(admin_call) call = {0};
    errand_status status = admin_call_begin(&call, cluster);
    if (status)
        return status;
    rd_kafka_DeleteTopic_t *request = rd_kafka_DeleteTopic_new(topic);
    rd_kafka_DeleteTopics(call.rk, &request, 1, call.options, call.queue);
    rd_kafka_DeleteTopic_destroy(request);
    if ((status = admin_call_await(&call, "delete topic", topic)))
        return status;
    size_t count;
    const rd_kafka_topic_result_t **results =
        rd_kafka_DeleteTopics_result_topics(call.answer, &count);
    rd_kafka_resp_err_t error = count ? rd_kafka_topic_result_error(results[0]) : 0;
    if (error && error != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return cluster_fail(cluster, error, "delete topic %s", topic);
    return await_absence(cluster, topic);
}
