/* A job as a Kafka record; see docs/kafka-format.md. The value is the payload, the key is the job's
 * key, and each header is left out when there is nothing to say. */
#pragma once

#include "backends/kafka/naming.h"

#include <errand/admin.h>

#include <librdkafka/rdkafka.h>

enum {
    HISTORY_MAX = 10, /* attempts that travel with a job */
    /* Room for the largest payload with its key and headers, and what a broker allows anyway. */
    RECORD_SIZE_MAX = 1048588,
    /* errand's own topics also take the jobs of topics that allow larger records. */
    COPY_SIZE_MAX = 64 << 20,
};

/* The states that a tombstone in the dead topic can have. */
#define STATE_DELETED "deleted"
#define STATE_RETRIED "retried"

/* The headers. Numbers are 0 and strings NULL where absent. */
struct envelope {
    const char *id;
    const char *key; /* where the record's own key is something else */
    const char *traceparent, *tracestate;
    int64_t created_ms, due_ms;
    int64_t leave_ms; /* when it moves on from its rung of the delay topic */
    int64_t attempts;
    int64_t retry; /* 1 if it has been run, whether or not that spent an attempt */
    uint64_t waiter;
    const char *history[HISTORY_MAX + 1]; /* oldest first, up to a NULL */

    /* Of a schedule's tick. */
    const char *skip; /* the handlers that pass over it, separated by commas */
    int64_t backoff_max_ms;

    /* Of an outcome. */
    const char *handler;
    const char *state; /* errand_state_name(), or one of the above */
    const char *error;
    int64_t finished_ms;
    int64_t dropped; /* 1 if the result was too large to keep */
};

/* NULL if there is nothing to say. */
rd_kafka_headers_t *envelope_write(const struct envelope *envelope);
/* Accepts NULL, and ignores what is malformed. The strings point into `headers`. */
void envelope_read(struct envelope *envelope, const rd_kafka_headers_t *headers);

/* A record that has been read, valid as long as its message. */
struct record {
    const rd_kafka_message_t *message;
    struct envelope envelope;
    uint64_t chain; /* the hash of the key that it is ordered by, or 0 */
};

void record_read(struct record *record, const rd_kafka_message_t *message);
void record_id(const struct record *record, const struct label *label, errand_id *id);
int64_t record_created_ms(const struct record *record);

/* The job's key as text, or NULL. Another client's key that is no such text becomes a digest. */
const char *record_key(const struct record *record, char buffer[ERRAND_KEY_MAX + 1]);

/* One line of history. */
char *attempt_write(const errand_attempt *attempt);
/* Cuts `line` up, and points into it. */
bool attempt_read(errand_attempt *attempt, char *line);
