/* Writes jobs to the handler's own topics. A job's record is finished only once that is stored. */
#include "backends/kafka/consumer_state.h"

#include "backends/kafka/ladder.h"
#include "job/clock.h"

#include <inttypes.h>

enum {
    RESEND_AFTER_MS = 500,
    RECORD_OVERHEAD = 600, /* librdkafka's memory for a record and its headers */
};

struct relay {
    struct delivery delivery;
    errand_job *job;
    size_t bytes;
    bool buried; /* a dead job is in the dead topic, and only its waiter is left to tell */
};

static struct envelope envelope_of(const errand_job *job, const struct baggage *baggage) {
    struct envelope envelope = {.id = job->submitted.id.text,
                                .traceparent = job->submitted.traceparent,
                                .tracestate = job->submitted.tracestate,
                                .created_ms = baggage->created_ms,
                                .attempts = job->attempt.verdict.attempts,
                                .waiter = baggage->waiter};
    for (size_t i = 0; baggage->history && baggage->history[i]; i++)
        envelope.history[i] = baggage->history[i];
    return envelope;
}

static void address_retry(const struct consumer *consumer, const errand_job *job,
                          struct parcel *parcel, struct envelope *envelope) {
    int64_t now_ms = consumer->kafka->settings->now_ms();
    parcel->key = job->submitted.key;
    parcel->topic = consumer->route->topics[ROLE_READY];
    if (job->attempt.verdict.due_ms <= now_ms)
        return;
    struct hop hop = ladder_next_hop(job->attempt.verdict.due_ms, now_ms);
    parcel->topic = consumer->route->topics[ROLE_DELAY];
    parcel->partition = hop.rung;
    envelope->due_ms = job->attempt.verdict.due_ms;
    envelope->leave_ms = hop.leave_ms;
}

static void describe_outcome(const struct consumer *consumer, const errand_job *job,
                             struct envelope *envelope) {
    errand_state state = verdict_state(&job->attempt.verdict);
    envelope->handler = consumer->handler->name;
    envelope->state = errand_state_name(state);
    envelope->error = state == ERRAND_STATE_DEAD ? job->attempt.output : NULL;
    envelope->dropped = job->attempt.result_is_dropped;
    envelope->finished_ms =
        job->attempt.ran ? job->attempt.finished_ms : consumer->kafka->settings->now_ms();
}

/* The same if this record dies twice, but not if the job is retried and dies again. */
static char *grave_key(const errand_job *job) {
    const struct partition *partition = kafka_job(job)->partition;
    return g_strdup_printf("%s@%c%" PRId32 "-%" PRId64, job->submitted.id.text,
                           partition->role == ROLE_SOURCE ? 'q' : 'r', partition->number,
                           kafka_job(job)->offset);
}

static bool needs_burial(const struct relay *relay) {
    return relay->job->attempt.verdict.kind == VERDICT_DEAD && !relay->buried;
}

static void put_off(struct consumer *consumer, struct relay *relay, int64_t wait_ms) {
    if (consumer->failed_relays.length == 0)
        consumer->resend_ms = clock_steady_ms() + wait_ms;
    g_queue_push_tail(&consumer->failed_relays, relay);
}

static void note_failure(struct consumer *consumer, struct relay *relay,
                         rd_kafka_resp_err_t error) {
    /* There is no producer until the consumer's thread has made one. */
    bool unprepared = error == RD_KAFKA_RESP_ERR__STATE;
    if (!unprepared && !consumer->stopping)
        consumer_complain(consumer, "cannot store an outcome yet", rd_kafka_err2str(error));
    put_off(consumer, relay, unprepared ? 0 : RESEND_AFTER_MS);
    consumer_wake_thread(consumer);
}

static void post(struct relay *relay) {
    errand_job *job = relay->job;
    struct partition *partition = kafka_job(job)->partition;
    struct consumer *consumer = partition->consumer;
    if (!commits_confirm_tenure(consumer)) {
        put_off(consumer, relay, 0);
        return;
    }
    const struct baggage *baggage = &tracker_hold(&partition->tracker, job)->baggage;
    struct envelope envelope = envelope_of(job, baggage);
    struct parcel parcel = {.partition = RD_KAFKA_PARTITION_UA,
                            .value = job->submitted.payload,
                            .size = job->submitted.size};
    g_autofree char *key = NULL;
    if (job->attempt.verdict.kind == VERDICT_RETRY) {
        envelope.retry = baggage->retry;
        address_retry(consumer, job, &parcel, &envelope);
    } else if (needs_burial(relay)) {
        describe_outcome(consumer, job, &envelope);
        envelope.key = job->submitted.key;
        parcel.topic = consumer->route->dead;
        parcel.partition = 0;
        key = grave_key(job);
        parcel.key = key;
    } else {
        describe_outcome(consumer, job, &envelope);
        bool has_result = job->attempt.verdict.kind == VERDICT_DONE && job->attempt.output;
        parcel = (struct parcel){.topic = consumer->route->results,
                                 .value = has_result ? job->attempt.output : "",
                                 .size = has_result ? job->attempt.output_size : 0};
    }
    parcel.headers = envelope_write(&envelope);
    rd_kafka_resp_err_t error = sender_post(consumer->kafka->sender, &parcel, &relay->delivery);
    if (error)
        note_failure(consumer, relay, error);
}

static void end(struct consumer *consumer, struct relay *relay) {
    bool was_full = consumer->relay_bytes >= consumer->relay_budget;
    consumer->relay_bytes -= relay->bytes;
    partition_remove_job(kafka_job(relay->job)->partition, relay->job);
    g_free(relay);
    if (consumer->stopping)
        return;
    if (was_full && consumer->relay_bytes < consumer->relay_budget)
        consumer_wake_thread(consumer);
    if (consumer->relay_bytes == 0 || (was_full && consumer->relay_bytes < consumer->relay_budget))
        kafka_wake_engine(consumer->kafka);
}

static void on_delivery(struct delivery *delivery, const rd_kafka_message_t *message) {
    struct relay *relay = (struct relay *)delivery;
    struct partition *partition = kafka_job(relay->job)->partition;
    struct consumer *consumer = partition->consumer;
    monitor_enter(&consumer->monitor);
    if (message->err) {
        note_failure(consumer, relay, message->err);
    } else if (needs_burial(relay) &&
               tracker_hold(&partition->tracker, relay->job)->baggage.waiter) {
        relay->buried = true;
        post(relay);
    } else {
        end(consumer, relay);
    }
    monitor_leave(&consumer->monitor);
}

void relay_start(errand_job *job) {
    struct relay *relay = g_new(struct relay, 1);
    *relay =
        (struct relay){{on_delivery},
                       job,
                       .bytes = job_footprint(job) + job->attempt.output_size + RECORD_OVERHEAD};
    kafka_job(job)->partition->consumer->relay_bytes += relay->bytes;
    post(relay);
}

void relays_resend(struct consumer *consumer) {
    if (consumer->failed_relays.length == 0 || clock_steady_ms() < consumer->resend_ms)
        return;
    monitor_leave(&consumer->monitor);
    errand_status status = sender_prepare(consumer->kafka->sender);
    monitor_enter(&consumer->monitor);
    consumer->resend_ms = clock_steady_ms() + RESEND_AFTER_MS;
    if (status) {
        consumer_complain(consumer, "cannot store an outcome yet", errand_last_error());
        return;
    }
    for (size_t count = consumer->failed_relays.length; count > 0; count--) {
        struct relay *relay = g_queue_pop_head(&consumer->failed_relays);
        if (kafka_job(relay->job)->partition->tenure == TENURE_OVER)
            end(consumer, relay);
        else
            post(relay);
    }
}

void relays_drop(struct consumer *consumer) {
    for (struct relay *relay; (relay = g_queue_pop_head(&consumer->failed_relays));)
        end(consumer, relay);
}
