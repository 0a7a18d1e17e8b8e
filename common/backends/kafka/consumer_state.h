/* What the files of a consumer share.
 *
 * The group shares out only the partitions of the source. Each brings with it some partitions of
 * the ready and delay topics, so a key's jobs stay with one worker and every worker has its share
 * of each. librdkafka is told of no assignment: errand starts and stops each partition's fetching
 * itself, which a rebalance therefore never pauses or rewinds.
 *
 * The engine's thread, the consumer's own and the producer's all work inside `monitor`, and unless
 * it says otherwise, so does every function here. */
#pragma once

#include "backends/kafka/consumer.h"
#include "backends/kafka/monitor.h"
#include "backends/kafka/survey.h"
#include "backends/kafka/tracker.h"
#include "job/rate.h"

enum tenure {
    TENURE_OWNED,
    TENURE_ENDING, /* no new jobs; those under way get a moment to finish */
    TENURE_FINAL,  /* the next commit is its last */
    TENURE_OVER,   /* kept only until its jobs have come back */
};

struct partition {
    struct consumer *consumer;
    enum role role;
    int32_t number;
    int32_t anchor; /* the partition of the source that it came with */
    enum tenure tenure;
    struct tracker tracker;

    bool fetching;
    bool out_of_range;
    int64_t rested_ms, resume_ms; /* wall clock: while it is not fetching */
    int64_t go_back_ms;           /* steady clock: no rereading begins before this */

    uint64_t taken_at_commit; /* no job is claimed until a later one is stored */
    char *position;           /* as last committed, for the registry */
    bool position_is_copied;

    /* After its last worker died, each claim is committed before its jobs start. */
    int64_t careful_until_ms; /* steady clock */
    int64_t taken_ms;         /* wall clock */
    int64_t dead_worker_mark;
};

struct commits {
    rd_kafka_queue_t *answers;
    uint64_t begun, ended, stored; /* serial numbers; only one is in flight */
    bool wanted;
    int64_t begun_ms, all_ms, copied_ms; /* steady clock */
    size_t text_limit;

    /* A stored commit shows that the group has not given this worker up. */
    int64_t session_ms;
    int64_t sent_ms, confirmed_ms; /* steady clock: the last that had partitions, and was stored */
};

struct membership {
    unsigned joins_answered;
    int64_t join_expected_until_ms; /* steady clock */
    GArray *awaited;                /* source partitions that are assigned but not yet taken */
    int64_t take_ms;                /* steady clock: when to try that again */
    bool revoking;                  /* librdkafka awaits our word */
    bool was_assigned;              /* ever, if only nothing */
    int64_t stopped_ms;             /* steady clock */
    int64_t grace_ms;
    int64_t grace_until_ms; /* steady clock; 0 unless some partitions are ending */
};

struct consumer {
    struct kafka *kafka;
    const struct handler_settings *handler;
    struct route *route;
    struct client *client;
    rd_kafka_topic_t *topics[ROLE_COUNT];
    rd_kafka_queue_t *records[ROLE_COUNT], *events;
    pthread_t thread;

    struct monitor monitor;
    bool stopping;
    GPtrArray *partitions;            /* all but those whose tenure is over */
    GPtrArray *by_number[ROLE_COUNT]; /* the same, with NULL for the rest */
    int source_partitions;            /* owned or not */
    size_t turn;
    struct pace pace;
    bool is_isolated; /* so none of its jobs is a suspect */
    uint64_t health_version;
    char *health_text;                 /* or NULL if all is well */
    bool health_is_new;                /* the registry does not have that yet */
    size_t queue_budget, relay_budget; /* bytes */
    int64_t shed_ms, complained_ms;    /* steady clock */

    size_t relay_bytes;
    GQueue failed_relays;
    int64_t resend_ms; /* steady clock */

    struct commits commits;
    struct membership membership;
};

static inline struct partition *partition_at(const struct consumer *consumer, size_t index) {
    return index < consumer->partitions->len ? consumer->partitions->pdata[index] : NULL;
}

/* The body must not add or remove a partition. */
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared
#define FOR_EACH_PARTITION(name, owner)                                                            \
    size_t name##_index = 0;                                                                       \
    for (struct partition * name; (name = partition_at(owner, name##_index)); name##_index++)
// NOLINTEND(bugprone-macro-parentheses)

/* consumer.c */
void consumer_wake_thread(struct consumer *consumer);
/* A warning, unless there was one a moment ago. */
void consumer_complain(struct consumer *consumer, const char *what, const char *why);

/* partition.c */
void partition_take(struct consumer *consumer, const struct standing *standing, int32_t anchor);
void partition_fetch(struct partition *partition); /* from the tracker's position */
void partition_rest(struct partition *partition, int64_t now_ms, int64_t until_ms);
void partition_wind_down(struct partition *partition);
/* Stops its claimed jobs, and drops the rest. */
void partition_give_up(struct partition *partition);
/* Finishes a job, and frees the partition if its tenure is over and that was the last. */
void partition_remove_job(struct partition *partition, errand_job *job);
/* Goes on from the start of the log. Leaves the monitor meanwhile. */
void partition_recover(struct partition *partition);

/* reading.c */
/* Moves up to `count` fetched records into the trackers. Returns how many it found. */
size_t consumer_read(struct consumer *consumer, enum role role, size_t count, int64_t now_ms);
/* Whether the budgets allow that, after shedding what can be shed. */
bool consumer_may_read(struct consumer *consumer, enum role role, int64_t now_ms);
/* Restarts the fetching of partitions that have rested enough or must be read elsewhere. Returns
 * when it should next be called. */
int64_t consumer_steer(struct consumer *consumer, int64_t now_ms);

/* relay.c */
/* Writes a leaving job where its verdict says, and finishes it once that is stored. */
void relay_start(errand_job *job);
/* Sends the failed ones again, or drops them for good. Leaves the monitor meanwhile. */
void relays_resend(struct consumer *consumer);
void relays_drop(struct consumer *consumer);

/* commit.c; the first three on the consumer's thread, and they leave the monitor meanwhile. */
/* Commits if it is time. Returns whether all that had changed is now stored. */
bool commits_tend(struct consumer *consumer);
bool commits_copy_to_registry(struct consumer *consumer);
/* For a hand-over whose last commit the group will not take. Returns whether that worked. */
bool commits_leave_in_registry(struct consumer *consumer);
/* False if the partitions may be another worker's by now, as after a long freeze. Until a commit
 * has settled that, no job is handed out and no outcome is written. */
bool commits_confirm_tenure(const struct consumer *consumer);
bool commits_are_flowing(const struct consumer *consumer);
/* The engine's thread. Has the present state committed, and leaves the monitor to wait for that. */
bool commits_await(struct consumer *consumer);

/* membership.c; on the consumer's thread, and they may leave the monitor meanwhile. */
void membership_watch_joins(rd_kafka_conf_t *conf);
bool membership_is_joining(const struct consumer *consumer);
void membership_rebalance(struct consumer *consumer, rd_kafka_event_t *event);
void membership_tend(struct consumer *consumer);
bool membership_may_leave(const struct consumer *consumer);
/* Outside the monitor. */
void membership_leave(struct consumer *consumer);
bool membership_bars_destruction(const struct consumer *consumer);
