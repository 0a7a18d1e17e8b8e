/* The engine's side of a consumer: jobs out, verdicts in. */
#include "backends/kafka/consumer_state.h"

#include "backends/kafka/health.h"
#include "job/clock.h"

enum {
    READ_MAX = 16384,   /* records in one exchange, so that skipping does not stall the engine */
    CAREFUL_ROOM = 64,  /* keeps the suspects few, should the worker die again */
    LOOK_AGAIN_MS = 20, /* when something other than the engine holds jobs back */
};

static void remember_attempt(const struct consumer *consumer, const errand_job *job,
                             struct baggage *baggage) {
    baggage->retry = true;
    if (!job->attempt.ran || job->attempt.verdict.attempts == job->attempts_spent)
        return;
    const char *error = job->attempt.output ? job->attempt.output : "";
    errand_attempt attempt = {job->attempt.verdict.attempts, job->attempt.started_ms,
                              job->attempt.finished_ms, consumer->kafka->worker_name,
                              job->attempt.verdict.kind == VERDICT_DONE ? NULL : error};
    size_t count = baggage->history ? g_strv_length(baggage->history) : 0;
    if (count == HISTORY_MAX) {
        g_free(baggage->history[0]);
        memmove(baggage->history, baggage->history + 1, --count * sizeof(char *));
    }
    baggage->history = g_renew(char *, baggage->history, count + 2);
    baggage->history[count] = attempt_write(&attempt);
    baggage->history[count + 1] = NULL;
}

/* Most jobs are done at the first attempt and say nothing, and a commit is their only record. */
static bool leaves_no_trace(const errand_job *job, const struct hold *hold) {
    return job->attempt.verdict.kind == VERDICT_DONE && !job_has_output(job) &&
           !hold->baggage.waiter && job->attempts_spent == 0;
}

static void settle(struct consumer *consumer, errand_job *job) {
    struct partition *partition = kafka_job(job)->partition;
    struct hold *hold = tracker_hold(&partition->tracker, job);
    if (partition->tenure == TENURE_OVER || leaves_no_trace(job, hold)) {
        partition_remove_job(partition, job);
        return;
    }
    if (job->attempt.verdict.kind != VERDICT_RELEASE)
        remember_attempt(consumer, job, &hold->baggage);
    if (job->attempt.verdict.kind == VERDICT_RELEASE ||
        (job->attempt.verdict.kind == VERDICT_RETRY && hold->chain)) {
        tracker_take_back(&partition->tracker, job);
    } else {
        tracker_see_off(&partition->tracker, job);
        relay_start(job);
    }
}

void consumer_settle(struct job_list *jobs) {
    struct consumer *consumer = kafka_job(jobs->first)->partition->consumer;
    monitor_enter(&consumer->monitor);
    while (jobs->first && jobs->first->handler == consumer->handler)
        settle(consumer, job_list_pop(jobs));
    monitor_leave(&consumer->monitor);
}

/* A claim as it is being filled. */
struct filling {
    struct consumer *consumer;
    struct claim *claim;
    size_t room, bytes;
    int64_t now_ms, steady_ms;
    bool must_commit; /* before the jobs start */
    bool held_back;
};

static bool is_full(const struct filling *filling) {
    const struct claim *claim = filling->claim;
    return claim->jobs.count >= filling->room ||
           (claim->jobs.count && filling->bytes >= claim->bytes);
}

/* If the worker dies, the next one must know that it did. */
static bool may_hand_out(const struct partition *partition) {
    return partition->role != ROLE_DELAY && partition->tenure == TENURE_OWNED &&
           partition->consumer->commits.stored > partition->taken_at_commit;
}

static void take_from(struct filling *filling, struct partition *partition) {
    struct tracker *tracker = &partition->tracker;
    if (tracker->queued_bytes == 0 || !may_hand_out(partition))
        return;
    bool careful = filling->steady_ms < partition->careful_until_ms;
    if (careful && !commits_are_flowing(filling->consumer)) {
        filling->held_back = true;
        return;
    }
    errand_job *job;
    while (!is_full(filling) && !(careful && tracker->claimed >= CAREFUL_ROOM) &&
           (job = tracker_claim(tracker, filling->claim->key_depth))) {
        job_list_push(&filling->claim->jobs, job);
        filling->bytes += job->submitted.size;
        filling->must_commit |= careful;
    }
}

static void take_queued(struct filling *filling) {
    const GPtrArray *partitions = filling->consumer->partitions;
    for (size_t i = 0; i < partitions->len && !is_full(filling); i++)
        take_from(filling, partitions->pdata[++filling->consumer->turn % partitions->len]);
}

/* Reads no more than it needs, unless that brings no job: then ever more. Jobs that are due again
 * get their share of each round, however long the backlog in the source. */
static void fill(struct filling *filling) {
    struct consumer *consumer = filling->consumer;
    take_queued(filling);
    for (size_t read = 0; !is_full(filling);) {
        if (read >= READ_MAX) {
            kafka_wake_engine(consumer->kafka);
            return;
        }
        if (!consumer_may_read(consumer, ROLE_SOURCE, filling->now_ms)) {
            filling->held_back = true;
            return;
        }
        size_t wanted = MAX(filling->room - filling->claim->jobs.count, read / 2);
        size_t found = consumer_read(consumer, ROLE_READY, wanted, filling->now_ms);
        found += consumer_read(consumer, ROLE_SOURCE, wanted, filling->now_ms);
        if (found == 0)
            return;
        read += found;
        take_queued(filling);
    }
}

static bool take_suspect(struct filling *filling) {
    FOR_EACH_PARTITION(partition, filling->consumer) {
        if (!partition->tracker.suspects.first || !may_hand_out(partition))
            continue;
        filling->claim->has_suspect = true;
        if (!filling->claim->is_trial || filling->claim->jobs.count > 0)
            return false;
        if (!commits_are_flowing(filling->consumer)) {
            filling->held_back = true;
            return false;
        }
        job_list_push(&filling->claim->jobs, tracker_claim_suspect(&partition->tracker));
        return filling->must_commit = true;
    }
    return false;
}

/* A worker with half of the partitions gets half of the rate. */
static struct rate share_of_rate(const struct consumer *consumer, struct rate rate) {
    int64_t owned = 0;
    FOR_EACH_PARTITION(partition, consumer) {
        owned += partition->role == ROLE_SOURCE;
    }
    return (struct rate){rate.count * MAX(owned, 1),
                         rate.per_ms * MAX(consumer->source_partitions, 1)};
}

static void take_all_back(struct consumer *consumer, struct job_list *jobs) {
    for (errand_job *job; (job = job_list_pop(jobs));)
        settle(consumer, job); /* its verdict is still a release */
}

static void note_health(struct consumer *consumer, const struct health *health) {
    if (consumer->health_version == health->version)
        return;
    consumer->health_version = health->version;
    g_free(consumer->health_text);
    consumer->health_text = kafka_health_write(health);
    consumer->health_is_new = true;
}

void consumer_claim(struct consumer *consumer, struct claim *claim, int64_t *next_ms) {
    struct filling filling = {consumer, claim, .now_ms = consumer->kafka->settings->now_ms(),
                              .steady_ms = clock_steady_ms()};
    monitor_enter(&consumer->monitor);
    consumer->is_isolated = claim->is_isolated;
    note_health(consumer, &claim->health);
    FOR_EACH_PARTITION(partition, consumer) {
        int64_t due_ms = chains_wake(&partition->tracker.chains, filling.now_ms);
        *next_ms = MIN(*next_ms, due_ms);
    }
    struct rate rate = share_of_rate(consumer, claim->rate);
    filling.room = rate_allows(rate, &consumer->pace, filling.now_ms, claim->room);
    if (commits_confirm_tenure(consumer) && !take_suspect(&filling)) {
        fill(&filling);
        take_suspect(&filling);
    }
    if (filling.must_commit && !commits_await(consumer)) {
        take_all_back(consumer, &claim->jobs);
        filling.held_back = true;
    }
    rate_spend(rate, &consumer->pace, claim->jobs.count);
    if (filling.room < claim->room && claim->jobs.count >= filling.room)
        *next_ms = MIN(*next_ms, rate_next_ms(consumer->pace));
    if (filling.held_back)
        *next_ms = MIN(*next_ms, filling.now_ms + LOOK_AGAIN_MS);
    monitor_leave(&consumer->monitor);
}

bool consumer_confirm_idle(struct consumer *consumer) {
    bool idle = true, changed = false;
    monitor_enter(&consumer->monitor);
    FOR_EACH_PARTITION(partition, consumer) {
        idle &= partition->tracker.claimed + partition->tracker.leaving == 0;
        changed |= partition->tracker.changed;
    }
    if (idle && changed)
        idle = commits_are_flowing(consumer) && commits_await(consumer);
    monitor_leave(&consumer->monitor);
    return idle;
}
