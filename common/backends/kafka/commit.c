/* Stores the trackers' checkpoints. One commit is in flight at a time, so none overtakes another.
 */
#include "backends/kafka/consumer_state.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/roster.h"
#include "job/clock.h"

#include <inttypes.h>

enum {
    COMMIT_EVERY_MS = 100,
    RETRY_AFTER_MS = 20,
    ANSWER_WAIT_MS = 50,
    SLOW_AFTER_MS = 1000,
    /* Unchanged commits are repeated: those of topics outside the subscription would expire, and a
     * late one from a partition's former owner may have replaced ours. */
    COMMIT_ALL_EVERY_MS = 10000,
    COPY_EVERY_MS = 300000,
    TEXT_LIMIT_MIN = 64,
    COPY_TEXT_MAX = 1000000, /* at a hand-over, the registry gets what the commit has no room for */
};

/* `text` is the checkpoint as a commit has room for it. */
static void note_position(struct partition *partition, const struct checkpoint *checkpoint,
                          const char *text) {
    g_autofree char *whole = checkpoint->open ? NULL : checkpoint_encode(checkpoint, COPY_TEXT_MAX);
    char *position =
        g_strdup_printf("%" PRId64 " %s", checkpoint_offset(checkpoint), whole ? whole : text);
    partition->position_is_copied &= g_strcmp0(position, partition->position) == 0;
    partition->position_is_copied |= checkpoint->mark == 0;
    g_free(partition->position);
    partition->position = position;
}

static void add_checkpoint(struct partition *partition, rd_kafka_topic_partition_list_t *list) {
    struct consumer *consumer = partition->consumer;
    struct checkpoint checkpoint;
    tracker_checkpoint(&partition->tracker, &checkpoint);
    checkpoint.open = partition->tenure != TENURE_FINAL;
    g_autofree char *text = checkpoint_encode(&checkpoint, consumer->commits.text_limit);
    rd_kafka_topic_partition_t *entry = rd_kafka_topic_partition_list_add(
        list, consumer->route->topics[partition->role], partition->number);
    entry->offset = checkpoint_offset(&checkpoint);
    entry->metadata_size = strlen(text);
    entry->metadata =
        memcpy(rd_kafka_mem_malloc(NULL, entry->metadata_size + 1), text, entry->metadata_size + 1);
    note_position(partition, &checkpoint, text);
    checkpoint_finish(&checkpoint);
}

static void end_commit(struct consumer *consumer, rd_kafka_resp_err_t error) {
    struct commits *commits = &consumer->commits;
    commits->ended = commits->begun;
    monitor_notify(&consumer->monitor);
    if (!error) {
        bool opens = !commits_confirm_tenure(consumer);
        FOR_EACH_PARTITION(partition, consumer) {
            opens |= commits->stored <= partition->taken_at_commit;
        }
        commits->stored = commits->begun;
        commits->confirmed_ms = MAX(commits->confirmed_ms, commits->sent_ms);
        if (opens && !consumer->stopping)
            kafka_wake_engine(consumer->kafka);
        return;
    }
    commits->all_ms = 0;
    if (error == RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE)
        commits->text_limit = MAX(commits->text_limit / 2, TEXT_LIMIT_MIN);
    else if (error != RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS)
        consumer_complain(consumer, "cannot commit yet", rd_kafka_err2str(error));
}

/* The commit as a whole fails only if every partition does. */
static rd_kafka_resp_err_t error_in(rd_kafka_event_t *answer) {
    rd_kafka_resp_err_t error = rd_kafka_event_error(answer);
    return error ? error : admin_first_error(rd_kafka_event_topic_partition_list(answer));
}

static bool await_answer(struct consumer *consumer) {
    if (consumer->commits.ended == consumer->commits.begun)
        return true;
    monitor_leave(&consumer->monitor);
    g_autoptr(rd_kafka_event_t) answer =
        rd_kafka_queue_poll(consumer->commits.answers, ANSWER_WAIT_MS);
    monitor_enter(&consumer->monitor);
    if (answer)
        end_commit(consumer, error_in(answer));
    return answer != NULL;
}

static void begin_commit(struct consumer *consumer, int64_t now_ms) {
    struct commits *commits = &consumer->commits;
    bool all = !commits->all_ms || now_ms - commits->all_ms >= COMMIT_ALL_EVERY_MS;
    bool must_confirm = now_ms - commits->confirmed_ms >= commits->session_ms / 4;
    g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(8);
    FOR_EACH_PARTITION(partition, consumer) {
        if (all || partition->tracker.changed || (list->cnt == 0 && must_confirm))
            add_checkpoint(partition, list);
    }
    commits->all_ms = all ? now_ms : commits->all_ms;
    if (list->cnt == 0 && !commits->wanted)
        return;
    commits->wanted = false;
    commits->begun++;
    commits->begun_ms = now_ms;
    commits->sent_ms = list->cnt > 0 ? now_ms : 0;
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (list->cnt == 0 ||
        (error = rd_kafka_commit_queue(consumer->client->rk, list, commits->answers, NULL, NULL)))
        end_commit(consumer, error);
}

static bool last_has_failed(const struct commits *commits) {
    return commits->stored < commits->ended;
}

bool commits_confirm_tenure(const struct consumer *consumer) {
    return clock_steady_ms() - consumer->commits.confirmed_ms <
           consumer->commits.session_ms * 3 / 4;
}

bool commits_tend(struct consumer *consumer) {
    struct commits *commits = &consumer->commits;
    /* A member that is waiting in a join cannot commit, and is not given up either. */
    int64_t turn_ms = clock_steady_ms();
    if (membership_is_joining(consumer) && commits_confirm_tenure(consumer))
        commits->confirmed_ms = turn_ms;
    if (!await_answer(consumer) || membership_is_joining(consumer))
        return false;
    int64_t now_ms = clock_steady_ms();
    int64_t pause_ms = last_has_failed(commits) ? RETRY_AFTER_MS
                       : commits->wanted        ? 0
                                                : COMMIT_EVERY_MS;
    if (now_ms - commits->begun_ms >= pause_ms)
        begin_commit(consumer, now_ms);
    bool stored = await_answer(consumer) && !last_has_failed(commits);
    if (stored && now_ms - commits->copied_ms >= COPY_EVERY_MS)
        commits_copy_to_registry(consumer);
    return stored;
}

bool commits_copy_to_registry(struct consumer *consumer) {
    consumer->commits.copied_ms = clock_steady_ms();
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_PARTITION(partition, consumer) {
        if (partition->position_is_copied || !partition->position)
            continue;
        g_ptr_array_add(pairs,
                        roster_position_key(consumer->route, partition->role, partition->number));
        g_ptr_array_add(pairs, g_strdup(partition->position));
    }
    monitor_leave(&consumer->monitor);
    errand_status status = registry_store(consumer->kafka->registry, pairs);
    monitor_enter(&consumer->monitor);
    if (status)
        consumer_complain(consumer, "cannot save a copy of its position", errand_last_error());
    FOR_EACH_PARTITION(copied, consumer) {
        copied->position_is_copied |= !status && copied->position;
    }
    return status == ERRAND_OK;
}

bool commits_leave_in_registry(struct consumer *consumer) {
    monitor_leave(&consumer->monitor);
    int brokers;
    errand_status status = cluster_reach(consumer->kafka->cluster, PING_MS, &brokers);
    monitor_enter(&consumer->monitor);
    if (status)
        return false;
    FOR_EACH_PARTITION(partition, consumer) {
        if (partition->tenure != TENURE_FINAL)
            continue;
        struct checkpoint checkpoint;
        tracker_checkpoint(&partition->tracker, &checkpoint);
        checkpoint.open = false;
        note_position(partition, &checkpoint, NULL);
        checkpoint_finish(&checkpoint);
    }
    return commits_copy_to_registry(consumer);
}

bool commits_are_flowing(const struct consumer *consumer) {
    const struct commits *commits = &consumer->commits;
    bool slow =
        commits->ended < commits->begun && clock_steady_ms() - commits->begun_ms >= SLOW_AFTER_MS;
    return !slow && !last_has_failed(commits) && !membership_is_joining(consumer);
}

bool commits_await(struct consumer *consumer) {
    struct commits *commits = &consumer->commits;
    uint64_t next = commits->begun + 1;
    commits->wanted = true;
    consumer_wake_thread(consumer);
    int64_t deadline_ms = clock_steady_ms() + SLOW_AFTER_MS;
    while (commits->ended < next && monitor_wait(&consumer->monitor, deadline_ms))
        continue;
    return commits->stored >= next;
}
