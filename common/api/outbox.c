#include "api/outbox.h"

#include "api/envelope.h"
#include "backends/backends.h"
#include "job/alarm.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_JOBS = 2000, BATCH_BYTES = 4 << 20, RETRY_MS = 1000, IDLE_MS = 1000, BUSY_MS = 10 };

struct outbox {
    struct backend *kafka, *store;
    struct settings settings; /* Kafka's, made over for SQLite */
    struct handler_settings relay;
    const struct handler_settings *handlers[1];
    bool failing;

    pthread_t thread;
    pthread_mutex_t start_lock; /* guards the next */
    bool has_thread;
    atomic_bool stopping;
    struct alarm alarm;
};

static void wake(void *outbox) {
    alarm_ring(&((struct outbox *)outbox)->alarm);
}

errand_status outbox_open(struct backend *kafka, struct outbox **out) {
    struct outbox *outbox = g_new(struct outbox, 1);
    *outbox = (struct outbox){
        .kafka = kafka,
        .settings = *kafka->settings,
        .relay = {.name = OUTBOX_QUEUE, .queue = OUTBOX_QUEUE, .start = START_OLDEST},
        .handlers = {&outbox->relay},
        .start_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    outbox->settings.mode = MODE_SQLITE;
    outbox->settings.keep_ms = 0; /* Kafka keeps them */
    alarm_init(&outbox->alarm);
    struct backend_host host = {.wake = wake, .context = outbox};
    errand_status status = backend_open(&outbox->settings, host, &outbox->store);
    if (status)
        outbox_close(outbox);
    else
        *out = outbox;
    return status;
}

errand_status outbox_put(struct outbox *outbox, const struct submission *submission) {
    /* From the kernel each time, since a snapshot of this process would repeat its own generator.
     */
    uint32_t tag[3];
    if (getentropy(tag, sizeof tag) != 0)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot draw an id: %s", g_strerror(errno));
    size_t count = submission->count;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autofree errand_request *wrapped = g_new(errand_request, count);
    g_autofree errand_id *local_ids = g_new0(errand_id, count);
    int64_t now_ms = outbox->settings.now_ms();
    for (size_t i = 0; i < count; i++) {
        errand_id *id = &submission->ids[i];
        g_snprintf(id->text, sizeof id->text, "o%08x%08x%08x-%zu", tag[0], tag[1], tag[2], i + 1);
        wrapped[i] = envelope_wrap(&submission->requests[i], id, now_ms, strings);
    }
    struct submission local = {wrapped, count, local_ids, .transaction = submission->transaction};
    errand_status status = outbox->store->ops->put(outbox->store, &local);
    if (status)
        memset(submission->ids, 0, count * sizeof *submission->ids);
    return status;
}

static void note_outcome(struct outbox *outbox, errand_status status) {
    if (status && !outbox->failing)
        report(&outbox->settings, ERRAND_LEVEL_ERROR, "outbox", "%s; the jobs wait",
               errand_last_error());
    if (!status && outbox->failing)
        report(&outbox->settings, ERRAND_LEVEL_INFO, "outbox", "relaying again");
    outbox->failing = status != ERRAND_OK;
}

/* Relays the jobs of the first one's queue, so that trouble with one topic holds up no other. */
static void relay_queue(struct outbox *outbox, struct job_list *jobs, struct job_list *settled) {
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    g_autofree errand_request *requests = g_new(errand_request, jobs->count);
    g_autofree errand_id *ids = g_new(errand_id, jobs->count);
    struct job_list sent = {0}, others = {0};
    for (errand_job *job; (job = job_list_pop(jobs));) {
        job->attempt.verdict =
            (struct verdict){VERDICT_RETRY, .due_ms = outbox->settings.now_ms() + RETRY_MS};
        if (!envelope_unwrap(job, strings, &requests[sent.count], &ids[sent.count])) {
            note_outcome(outbox, errand_fail(ERRAND_INVALID, "a newer errand wrote to the outbox"));
            job_list_push(settled, job);
        } else {
            job_list_push(requests[sent.count].queue == requests[0].queue ? &sent : &others, job);
        }
    }
    *jobs = others;
    if (sent.count == 0)
        return;

    struct submission submission = {requests, sent.count, ids, .ids_given = true};
    note_outcome(outbox, outbox->kafka->ops->put(outbox->kafka, &submission));
    const errand_id *id = ids;
    for (errand_job *job = sent.first; job; job = job->next, id++) {
        job->attempt.started_ms = job->attempt.finished_ms = outbox->settings.now_ms();
        if (id->text[0])
            job->attempt.verdict = (struct verdict){VERDICT_DONE, .attempts = 1};
    }
    job_list_append(settled, &sent);
}

static void *relay(void *argument) {
    struct outbox *outbox = argument;
    struct claim claim = {0};
    struct exchange exchange = {.claims = &claim};
    for (;;) {
        bool stopping = outbox->stopping;
        /* Relaying crashes nothing, so none of these jobs is a suspect. */
        claim = (struct claim){.room = stopping ? 0 : BATCH_JOBS,
                               .bytes = BATCH_BYTES,
                               .key_depth = BATCH_JOBS,
                               .is_isolated = true};
        exchange.next_ms = INT64_MAX;
        errand_status status = outbox->store->ops->exchange(outbox->store, &exchange);
        if (stopping)
            break;
        bool has_more = !status && claim.jobs.count > 0;
        while (claim.jobs.count > 0)
            relay_queue(outbox, &claim.jobs, &exchange.settled);
        int64_t idle_ms =
            MIN(status ? BUSY_MS : IDLE_MS, exchange.next_ms - outbox->settings.now_ms());
        if (!has_more)
            alarm_sleep(&outbox->alarm, clock_steady_ms() + idle_ms);
    }
    job_list_destroy_jobs(&exchange.settled);
    return NULL;
}

errand_status outbox_start_relay(struct outbox *outbox) {
    pthread_mutex_lock(&outbox->start_lock);
    errand_status status = ERRAND_OK;
    if (!outbox->has_thread &&
        !(status = outbox->store->ops->subscribe(outbox->store, outbox->handlers, 1)))
        status = thread_create(&outbox->thread, "errand-outbox", relay, outbox);
    outbox->has_thread = status == ERRAND_OK;
    pthread_mutex_unlock(&outbox->start_lock);
    return status;
}

struct relay_visitor {
    errand_handler_visitor visit;
    void *context;
};

static void visit_if_relay(const errand_handler_info *handler, void *context) {
    const struct relay_visitor *visitor = context;
    if (strcmp(handler->queue, OUTBOX_QUEUE) == 0)
        visitor->visit(handler, visitor->context);
}

errand_status outbox_stats(struct outbox *outbox, errand_handler_visitor visit, void *context) {
    return outbox->store->ops->stats(outbox->store, visit_if_relay,
                                     &(struct relay_visitor){visit, context});
}

static void count_waiting(const errand_handler_info *handler, void *count) {
    *(int64_t *)count += handler->ready + handler->delayed + handler->running;
}

bool outbox_is_empty(struct outbox *outbox) {
    int64_t waiting = 0;
    return !outbox || (outbox_stats(outbox, count_waiting, &waiting) == ERRAND_OK && waiting == 0);
}

void outbox_close(struct outbox *outbox) {
    if (!outbox)
        return;
    if (outbox->has_thread) {
        outbox->stopping = true;
        wake(outbox);
        pthread_join(outbox->thread, NULL);
    }
    if (outbox->store)
        outbox->store->ops->close(outbox->store);
    alarm_finish(&outbox->alarm);
    g_free(outbox);
}
