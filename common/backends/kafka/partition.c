/* One partition, from its assignment to its hand-over. */
#include "backends/kafka/consumer_state.h"

#include "backends/kafka/admin.h"
#include "job/clock.h"
#include "job/report.h"

#include <inttypes.h>

/* A job that takes longer than this to kill a worker is listed by an ordinary commit. */
enum { CAREFUL_FOR_MS = 10000 };

void partition_take(struct consumer *consumer, const struct standing *standing, int32_t anchor) {
    GPtrArray *by_number = consumer->by_number[standing->role];
    if (by_number->len <= (guint)standing->partition)
        g_ptr_array_set_size(by_number, standing->partition + 1);
    if (by_number->pdata[standing->partition])
        return;
    struct partition *partition = g_new(struct partition, 1);
    *partition = (struct partition){.consumer = consumer,
                                    .role = standing->role,
                                    .number = standing->partition,
                                    .anchor = anchor,
                                    .taken_at_commit = consumer->commits.begun};
    if (standing->checkpoint.open && standing->role != ROLE_DELAY) {
        partition->careful_until_ms = clock_steady_ms() + CAREFUL_FOR_MS;
        partition->taken_ms = clock_wall_ms();
        partition->dead_worker_mark = standing->checkpoint.mark;
    }
    tracker_init(&partition->tracker, &standing->checkpoint);
    by_number->pdata[partition->number] = partition;
    g_ptr_array_add(consumer->partitions, partition);
    consumer->commits.wanted = true;
    partition_fetch(partition);
}

/* Whatever was fetched but not read is discarded. */
static void stop_fetching(struct partition *partition) {
    if (partition->fetching)
        rd_kafka_consume_stop(partition->consumer->topics[partition->role], partition->number);
    partition->fetching = false;
}

void partition_fetch(struct partition *partition) {
    struct consumer *consumer = partition->consumer;
    stop_fetching(partition);
    partition->fetching = !rd_kafka_consume_start_queue(
        consumer->topics[partition->role], partition->number, partition->tracker.position,
        consumer->records[partition->role]);
}

void partition_rest(struct partition *partition, int64_t now_ms, int64_t until_ms) {
    stop_fetching(partition);
    partition->rested_ms = now_ms;
    partition->resume_ms = until_ms;
}

void partition_wind_down(struct partition *partition) {
    if (partition->tenure != TENURE_OWNED)
        return;
    partition->tenure = TENURE_ENDING;
    stop_fetching(partition);
    for (size_t i = 0; i < partition->tracker.holds->len; i++) {
        struct hold *hold = &g_array_index(partition->tracker.holds, struct hold, i);
        if (hold->stage == STAGE_CLAIMED)
            hold->job->attempt.withdrawn = true;
    }
}

static void free_if_unused(struct partition *partition) {
    struct tracker *tracker = &partition->tracker;
    if (partition->tenure != TENURE_OVER || tracker->claimed + tracker->leaving > 0)
        return;
    tracker_finish(tracker);
    g_free(partition->position);
    g_free(partition);
}

void partition_give_up(struct partition *partition) {
    struct consumer *consumer = partition->consumer;
    partition_wind_down(partition);
    partition->tenure = TENURE_OVER;
    consumer->by_number[partition->role]->pdata[partition->number] = NULL;
    g_ptr_array_remove(consumer->partitions, partition);
    for (size_t i = 0; i < partition->tracker.holds->len; i++) {
        struct hold *hold = &g_array_index(partition->tracker.holds, struct hold, i);
        if (hold->stage == STAGE_CLAIMED && !consumer->stopping)
            job_stop(hold->job, STOP_RELEASE);
    }
    free_if_unused(partition);
}

void partition_remove_job(struct partition *partition, errand_job *job) {
    tracker_remove(&partition->tracker, job);
    free_if_unused(partition);
}

static void go_on(struct partition *partition, const char *topic, int64_t low, int64_t high) {
    const struct settings *settings = partition->consumer->kafka->settings;
    const char *handler = partition->consumer->handler->name;
    struct tracker *tracker = &partition->tracker;
    if (tracker->position < low) {
        report(settings, ERRAND_LEVEL_ERROR, "lost",
               "offsets %" PRId64 " to %" PRId64 " of %s partition %" PRId32
               " were deleted before handler %s had finished them; it goes on from %" PRId64,
               tracker->position, low - 1, topic, partition->number, handler, low);
        tracker_pass(tracker, low);
    } else if (tracker->position > high) {
        report(settings, ERRAND_LEVEL_ERROR, "lost",
               "%s partition %" PRId32 " now ends at offset %" PRId64
               ", though handler %s had reached %" PRId64 "; it starts again from %" PRId64,
               topic, partition->number, high, handler, tracker->position, low);
        tracker_restart(tracker, low);
    }
    partition->out_of_range = false;
    partition_fetch(partition);
}

void partition_recover(struct partition *partition) {
    struct consumer *consumer = partition->consumer;
    const char *topic = consumer->route->topics[partition->role];
    g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, partition->number);
    monitor_leave(&consumer->monitor);
    struct cluster *cluster = consumer->kafka->cluster;
    errand_status status = admin_offsets_at(cluster, list, RD_KAFKA_OFFSET_BEGINNING);
    int64_t low = list->elems[0].offset;
    status = status ? status : admin_offsets_at(cluster, list, RD_KAFKA_OFFSET_END);
    monitor_enter(&consumer->monitor);
    if (status)
        consumer_complain(consumer, "has lost its place", errand_last_error());
    else
        go_on(partition, topic, low, list->elems[0].offset);
}
