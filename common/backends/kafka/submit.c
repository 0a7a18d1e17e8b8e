#include "backends/kafka/submit.h"

#include "backends/kafka/results.h"
#include "backends/kafka/topics.h"

#include <string.h>

struct queue_outlet {
    char *topic;
    struct label label;
    atomic_bool checked;
};

struct outlets {
    pthread_mutex_t lock;
    GHashTable *by_queue; /* entries stay until the end */
};

static void outlet_destroy(void *argument) {
    struct queue_outlet *outlet = argument;
    g_free(outlet->topic);
    g_free(outlet);
}

struct outlets *outlets_create(void) {
    struct outlets *outlets = g_new(struct outlets, 1);
    *outlets = (struct outlets){
        PTHREAD_MUTEX_INITIALIZER,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, outlet_destroy),
    };
    return outlets;
}

void outlets_destroy(struct outlets *outlets) {
    if (!outlets)
        return;
    g_hash_table_destroy(outlets->by_queue);
    g_free(outlets);
}

static struct queue_outlet *outlet_for(struct kafka *kafka, const char *queue) {
    pthread_mutex_lock(&kafka->outlets->lock);
    struct queue_outlet *outlet = g_hash_table_lookup(kafka->outlets->by_queue, queue);
    if (!outlet) {
        outlet = g_new(struct queue_outlet, 1);
        *outlet = (struct queue_outlet){.topic = queue_topic_name(kafka->settings, queue),
                                        .label = queue_label(queue)};
        g_hash_table_insert(kafka->outlets->by_queue, g_strdup(queue), outlet);
    }
    pthread_mutex_unlock(&kafka->outlets->lock);
    return outlet;
}

static errand_status check_topic(struct kafka *kafka, struct queue_outlet *outlet) {
    if (outlet->checked)
        return ERRAND_OK;
    struct topic_need need = {outlet->topic, TOPIC_QUEUE, kafka->settings->kafka.partitions, false};
    errand_status status = topics_ensure(kafka->cluster, &need, 1);
    outlet->checked = !status;
    return status;
}

struct putting {
    const struct submission *submission;
    struct queue_outlet **outlets; /* for each request */
    int64_t now_ms;
    uint64_t waiter;
    bool awaited;
    bool *stored; /* for each request, if the ids are given */
};

static errand_status prepare(struct kafka *kafka, struct putting *putting) {
    const errand_request *requests = putting->submission->requests;
    errand_status status =
        sender_prepare(kafka->sender); /* connects while the topics are checked */
    const char *followed = NULL;
    for (size_t i = 0; !status && i < putting->submission->count; i++) {
        const char *queue = requests[i].queue;
        bool same =
            i > 0 && (queue == requests[i - 1].queue || !strcmp(queue, requests[i - 1].queue));
        putting->outlets[i] = same ? putting->outlets[i - 1] : outlet_for(kafka, queue);
        if (!same)
            status = check_topic(kafka, putting->outlets[i]);
        if (status || !requests[i].awaited || putting->submission->ids_given)
            continue;
        putting->awaited = true;
        if (g_strcmp0(followed, queue) != 0)
            status = results_follow(kafka->results, followed = queue);
    }
    return status;
}

static void pack_request(void *context, size_t index, struct parcel *parcel) {
    const struct putting *putting = context;
    const struct submission *submission = putting->submission;
    const errand_request *request = &submission->requests[index];
    parcel->topic = putting->outlets[index]->topic;
    parcel->key = request->key;
    parcel->value = request->payload ? request->payload : "";
    parcel->size = request->size;
    int64_t due_ms = request_due_ms(request, putting->now_ms);
    g_autofree char *skip = submission->skipped_handlers
                                ? g_strjoinv(",", (char **)submission->skipped_handlers)
                                : NULL;
    if (due_ms || request->traceparent || request->awaited || submission->ids_given || skip ||
        submission->backoff_max_ms)
        parcel->headers = envelope_write(&(struct envelope){
            .id = submission->ids_given ? submission->ids[index].text : NULL,
            .traceparent = request->traceparent,
            .tracestate = request->tracestate,
            .due_ms = due_ms,
            .skip = skip,
            .backoff_max_ms = submission->backoff_max_ms,
            .waiter = request->awaited ? putting->waiter : 0,
        });
}

static void name_job(void *context, size_t index, int32_t partition, int64_t offset) {
    const struct putting *putting = context;
    if (putting->stored)
        putting->stored[index] = true;
    else
        job_id_write(&putting->submission->ids[index], &putting->outlets[index]->label, partition,
                     offset);
}

errand_status kafka_put(struct backend *backend, const struct submission *submission) {
    struct kafka *kafka = kafka_of(backend);
    size_t count = submission->count;
    g_autofree struct queue_outlet **outlets = g_new0(struct queue_outlet *, count);
    g_autofree bool *stored = submission->ids_given ? g_new0(bool, count) : NULL;
    struct putting putting = {submission, outlets, .waiter = results_token(kafka->results),
                              .stored = stored};
    errand_status status = prepare(kafka, &putting);
    uint64_t era = results_era(kafka->results);
    putting.now_ms = kafka->settings->now_ms();
    if (!status)
        status =
            sender_ship(kafka->sender, &(struct shipment){count, pack_request, name_job, &putting});
    if (putting.awaited)
        results_expect(kafka->results, submission, era);
    for (size_t i = 0; status && i < count; i++) {
        if (outlets[i]) /* its topic may have been deleted */
            outlets[i]->checked = false;
        if (stored && !stored[i])
            submission->ids[i] = (errand_id){0};
    }
    return status;
}
