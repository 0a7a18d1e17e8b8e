#include "backends/kafka/trimmer.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/consumer.h"
#include "backends/kafka/roster.h"
#include "backends/kafka/survey.h"
#include "job/alarm.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

#include <string.h>

enum {
    SHORTEST_PAUSE_MS = 1000,
    LONGEST_PAUSE_MS = 60000,
    RESULTS_KEPT_MS = 600000, /* at least, for those who are waiting for them */
};

struct trimmer {
    struct kafka *kafka;
    pthread_t thread;
    struct alarm alarm;
    atomic_bool stopping;
    bool failing;
};

/* For each partition, the end of the records that are older than `age_ms`. */
static errand_status find_aged(struct kafka *kafka, const char *topic, int64_t age_ms,
                               rd_kafka_topic_partition_list_t **out) {
    g_autoptr(rd_kafka_topic_partition_list_t) ends = NULL;
    g_autoptr(rd_kafka_topic_partition_list_t) young = NULL;
    int64_t since_ms = MAX(kafka->settings->now_ms() - age_ms, 0);
    errand_status status = admin_topic_offsets(kafka->cluster, topic, RD_KAFKA_OFFSET_END, &ends);
    if (status || (status = admin_topic_offsets(kafka->cluster, topic, since_ms, &young)))
        return status;
    for (int i = 0; i < MIN(ends->cnt, young->cnt); i++)
        if (young->elems[i].offset >= 0)
            ends->elems[i].offset = MIN(ends->elems[i].offset, young->elems[i].offset);
    *out = g_steal_pointer(&ends);
    return ERRAND_OK;
}

static errand_status spare_unfinished(struct kafka *kafka, const struct route *route,
                                      rd_kafka_topic_partition_list_t *before) {
    g_auto(scoped_survey) survey = {0};
    errand_status status = survey_take(kafka, route, &survey);
    for (int i = 0; !status && i < before->cnt; i++) {
        const struct standing *standing = survey_find(&survey, ROLE_SOURCE, i);
        int64_t unfinished = standing ? checkpoint_offset(&standing->checkpoint) : 0;
        before->elems[i].offset = MIN(before->elems[i].offset, unfinished);
    }
    return status;
}

/* Every handler that has ever run counts, however long it has been away. */
static errand_status trim_queue(struct kafka *kafka, const char *topic) {
    g_autoptr(GPtrArray) routes = NULL;
    g_autoptr(rd_kafka_topic_partition_list_t) before = NULL;
    errand_status status = find_aged(kafka, topic, kafka->settings->keep_ms, &before);
    if (status || (status = roster_routes(kafka, &routes)))
        return status;
    size_t readers = 0;
    for (size_t i = 0; !status && i < routes->len; i++) {
        const struct route *route = routes->pdata[i];
        if (strcmp(route->topics[ROLE_SOURCE], topic) != 0)
            continue;
        status = spare_unfinished(kafka, route, before);
        readers++;
    }
    return status || readers == 0 ? status : admin_delete_records(kafka->cluster, before);
}

static errand_status trim_results(struct kafka *kafka, const char *topic) {
    g_autoptr(rd_kafka_topic_partition_list_t) before = NULL;
    errand_status status =
        find_aged(kafka, topic, MAX(kafka->settings->keep_ms, RESULTS_KEPT_MS), &before);
    return status ? status : admin_delete_records(kafka->cluster, before);
}

static errand_status trim_copies(struct kafka *kafka, const struct route *route) {
    g_auto(scoped_survey) survey = {0};
    errand_status status = survey_take(kafka, route, &survey);
    if (status)
        return status;
    g_autoptr(rd_kafka_topic_partition_list_t) before = rd_kafka_topic_partition_list_new(1);
    for (size_t i = survey.partitions[ROLE_SOURCE]; i < survey.standings->len; i++) {
        const struct standing *standing = survey_at(&survey, i);
        struct stretch rest = standing_rest(&survey, standing, NULL);
        if (rest.from > standing->low && rest.from <= standing->high)
            rd_kafka_topic_partition_list_add(before, rest.topic, rest.partition)->offset =
                rest.from;
    }
    return admin_delete_records(kafka->cluster, before);
}

static errand_status trim(struct kafka *kafka, const struct route *route) {
    errand_status status = trim_copies(kafka, route);
    if (status || (status = trim_results(kafka, route->results)) || route->foreign)
        return status;
    return trim_queue(kafka, route->topics[ROLE_SOURCE]);
}

static void trim_all(struct trimmer *trimmer) {
    struct kafka *kafka = trimmer->kafka;
    pthread_mutex_lock(&kafka->consumers_lock);
    g_autoptr(GPtrArray) consumers = g_ptr_array_ref(kafka->consumers);
    pthread_mutex_unlock(&kafka->consumers_lock);
    errand_status status = ERRAND_OK;
    for (size_t i = 0; !status && !trimmer->stopping && i < consumers->len; i++)
        if (consumer_leads(consumers->pdata[i]))
            status = trim(kafka, consumer_route(consumers->pdata[i]));
    if (status && !trimmer->failing)
        report(kafka->settings, ERRAND_LEVEL_WARNING, "kafka", "finished jobs are not trimmed: %s",
               errand_last_error());
    trimmer->failing = status != ERRAND_OK;
}

static void *run(void *argument) {
    struct trimmer *trimmer = argument;
    while (!trimmer->stopping) {
        int64_t keep_ms = trimmer->kafka->settings->keep_ms;
        int64_t pause_ms = CLAMP(keep_ms / 2, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);
        alarm_sleep(&trimmer->alarm, clock_steady_ms() + pause_ms);
        trim_all(trimmer);
    }
    return NULL;
}

static void trimmer_destroy(struct trimmer *trimmer) {
    alarm_finish(&trimmer->alarm);
    g_free(trimmer);
}

errand_status trimmer_start(struct kafka *kafka, struct trimmer **out) {
    struct trimmer *trimmer = g_new0(struct trimmer, 1);
    trimmer->kafka = kafka;
    alarm_init(&trimmer->alarm);
    errand_status status = thread_create(&trimmer->thread, "errand-trim", run, trimmer);
    if (status)
        trimmer_destroy(trimmer);
    else
        *out = trimmer;
    return status;
}

void trimmer_stop(struct trimmer *trimmer) {
    if (!trimmer)
        return;
    trimmer->stopping = true;
    alarm_ring(&trimmer->alarm);
    pthread_join(trimmer->thread, NULL);
    trimmer_destroy(trimmer);
}
