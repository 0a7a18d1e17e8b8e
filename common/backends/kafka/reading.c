/* From fetched records to jobs in the trackers, within a budget of memory. */
#include "backends/kafka/consumer_state.h"

#include "backends/kafka/ladder.h"
#include "job/clock.h"
#include "text/trace.h"

enum {
    BATCH = 512,
    SHORTEST_REST_MS = 20, /* each rest wastes a fetch */
    SHED_EVERY_MS = 100,
    REREAD_EVERY_MS = 100, /* new records get their turn in between */
    /* A partition with this many unfinished keys takes on no more. */
    CHAIN_BUDGET_SHARE = 200, /* bytes of the queue budget for each */
    CHAINS_MIN = 500,
    CROWDED_REST_MS = 500,
    /* How far past its last commit a dead worker is presumed to have claimed. */
    PRESUMED_CLAIMED = 64,
};

static errand_job *job_from(struct partition *partition, const struct record *record,
                            int64_t now_ms) {
    struct consumer *consumer = partition->consumer;
    char key[ERRAND_KEY_MAX + 1];
    struct submitted submitted = {.payload = record->message->payload,
                                  .size = record->message->len,
                                  .key = record_key(record, key),
                                  .traceparent = record->envelope.traceparent,
                                  .tracestate = record->envelope.tracestate,
                                  .backoff_max_ms = record->envelope.backoff_max_ms};
    struct trace_room room;
    trace_normalize(&submitted.traceparent, &submitted.tracestate, &room);
    errand_job *job = job_create(sizeof(struct kafka_job), consumer->handler, &submitted);
    record_id(record, &consumer->route->label, &job->submitted.id);
    kafka_job(job)->partition = partition;
    job->attempts_spent = (int)record->envelope.attempts;
    int64_t written_ms = rd_kafka_message_timestamp(record->message, NULL);
    job->due_ms = written_ms > 0 ? MIN(written_ms, now_ms) : now_ms;
    job->due_ms = record->envelope.due_ms ? record->envelope.due_ms : job->due_ms;
    return job;
}

static bool was_within_reach_of_the_dead(const struct partition *partition,
                                         const struct hold *hold) {
    int64_t past_mark = kafka_job(hold->job)->offset - partition->dead_worker_mark;
    return hold->baggage.created_ms < partition->taken_ms && past_mark >= 0 &&
           past_mark < PRESUMED_CLAIMED;
}

static void load(struct partition *partition, const struct record *record, int64_t now_ms) {
    const struct envelope *envelope = &record->envelope;
    errand_job *job = job_from(partition, record, now_ms);
    bool moves_on = partition->role == ROLE_DELAY || envelope->due_ms > now_ms;
    struct hold *hold = tracker_add(&partition->tracker, job, record->chain,
                                    moves_on ? STAGE_LEAVING : STAGE_QUEUED, now_ms);
    hold->baggage = (struct baggage){
        .created_ms = record_created_ms(record),
        .retry = envelope->retry,
        .waiter = envelope->waiter,
        .history = envelope->history[0] ? g_strdupv((char **)envelope->history) : NULL,
    };
    if (moves_on) {
        job->attempt.verdict = (struct verdict){VERDICT_RETRY, job->attempts_spent, job->due_ms};
        relay_start(job);
    } else if (partition->consumer->is_isolated) {
        hold->suspicion = (struct suspicion){0};
        job->crashes = 0;
    } else if (was_within_reach_of_the_dead(partition, hold)) {
        hold->suspicion.deaths = 1;
    }
}

static bool is_crowded(const struct partition *partition, const struct record *record) {
    const struct consumer *consumer = partition->consumer;
    const struct tracker *tracker = &partition->tracker;
    if (!record->chain || tracker->chains.shed < CHAINS_MIN || tracker_is_rereading(tracker))
        return false;
    size_t share =
        consumer->queue_budget / CHAIN_BUDGET_SHARE / MAX(consumer->source_partitions, 1);
    return tracker->chains.shed >= share && !chains_find(&tracker->chains, record->chain);
}

static bool is_skipped(const struct partition *partition, const struct record *record) {
    g_auto(GStrv) handlers =
        record->envelope.skip ? g_strsplit(record->envelope.skip, ",", -1) : NULL;
    return handlers &&
           g_strv_contains((const char *const *)handlers, partition->consumer->route->handler);
}

static void take_record(struct partition *partition, const rd_kafka_message_t *message,
                        int64_t now_ms) {
    struct record record;
    record_read(&record, message);
    struct hop hop = {partition->number, record.envelope.leave_ms};
    if (is_skipped(partition, &record))
        tracker_pass(&partition->tracker, message->offset + 1);
    else if (partition->role == ROLE_DELAY && ladder_holds(hop, now_ms))
        partition_rest(partition, now_ms, MAX(hop.leave_ms, now_ms + SHORTEST_REST_MS));
    else if (is_crowded(partition, &record))
        partition_rest(partition, now_ms, now_ms + CROWDED_REST_MS);
    else if (tracker_wants(&partition->tracker, message->offset, record.chain))
        load(partition, &record, now_ms);
}

static void take_message(struct consumer *consumer, enum role role,
                         const rd_kafka_message_t *message, int64_t now_ms) {
    const GPtrArray *by_number = consumer->by_number[role];
    struct partition *partition =
        (guint)message->partition < by_number->len ? by_number->pdata[message->partition] : NULL;
    if (!partition || !partition->fetching)
        return;
    if (!message->err) {
        take_record(partition, message, now_ms);
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        tracker_pass(&partition->tracker, message->offset);
    } else if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
        partition_rest(partition, now_ms, INT64_MAX);
        partition->out_of_range = true;
        consumer_wake_thread(consumer);
    } else {
        consumer_complain(consumer, "cannot fetch", rd_kafka_message_errstr(message));
    }
}

size_t consumer_read(struct consumer *consumer, enum role role, size_t count, int64_t now_ms) {
    rd_kafka_message_t *messages[BATCH];
    ssize_t found =
        rd_kafka_consume_batch_queue(consumer->records[role], 0, messages, MIN(count, BATCH));
    for (ssize_t i = 0; i < found; i++) {
        take_message(consumer, role, messages[i], now_ms);
        rd_kafka_message_destroy(messages[i]);
    }
    return MAX(found, 0);
}

static size_t queued_bytes(const struct consumer *consumer) {
    size_t bytes = 0;
    FOR_EACH_PARTITION(partition, consumer) {
        bytes += partition->tracker.queued_bytes;
    }
    return bytes;
}

bool consumer_may_read(struct consumer *consumer, enum role role, int64_t now_ms) {
    if (consumer->relay_bytes >= consumer->relay_budget)
        return false;
    if (role == ROLE_DELAY || queued_bytes(consumer) < consumer->queue_budget)
        return true;
    if (clock_steady_ms() - consumer->shed_ms < SHED_EVERY_MS)
        return false;
    consumer->shed_ms = clock_steady_ms();
    FOR_EACH_PARTITION(partition, consumer) {
        tracker_shed(&partition->tracker, now_ms);
    }
    return queued_bytes(consumer) < consumer->queue_budget;
}

static void reposition(struct partition *partition) {
    struct tracker *tracker = &partition->tracker;
    if (!tracker_is_rereading(tracker) && tracker->chains.shed == 0)
        return;
    int64_t steady_ms = clock_steady_ms();
    bool may_go_back = steady_ms >= partition->go_back_ms;
    if (may_go_back || tracker->chains.following > 0)
        partition->go_back_ms = steady_ms + REREAD_EVERY_MS;
    if (tracker_reposition(tracker, may_go_back))
        partition_fetch(partition);
}

int64_t consumer_steer(struct consumer *consumer, int64_t now_ms) {
    int64_t next_ms = INT64_MAX;
    FOR_EACH_PARTITION(partition, consumer) {
        if (partition->tenure != TENURE_OWNED || partition->out_of_range)
            continue;
        reposition(partition);
        if (partition->fetching)
            continue;
        if (now_ms >= partition->resume_ms || now_ms < partition->rested_ms)
            partition_fetch(partition);
        else
            next_ms = MIN(next_ms, partition->resume_ms);
    }
    return next_ms;
}
