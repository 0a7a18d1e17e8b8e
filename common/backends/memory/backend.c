/* Jobs that live and die with this process. */
#include "backends/memory/backend.h"

#include "backends/memory/store.h"
#include "job/id.h"
#include "job/report.h"

#include <inttypes.h>
#include <string.h>

static errand_status subscribe(struct backend *backend,
                               const struct handler_settings *const *handlers, size_t count) {
    struct memory *memory = (struct memory *)backend;
    pthread_mutex_lock(&memory->lock);
    memory->shelves = g_new0(struct shelf, count);
    memory->shelf_count = count;
    memory->started_ms = backend->settings->now_ms();
    for (size_t i = 0; i < count; i++) {
        memory->shelves[i].handler = handlers[i];
        memory->shelves[i].by_number = g_hash_table_new(NULL, NULL);
        memory_lines_init(&memory->shelves[i].lines);
    }
    pthread_mutex_unlock(&memory->lock);
    return ERRAND_OK;
}

static bool is_for(const struct shelf *shelf, const errand_request *request) {
    return strcmp(shelf->handler->queue, request->queue) == 0;
}

static errand_status check_handled(const struct memory *memory, const errand_request *request) {
    for (size_t i = 0; i < memory->shelf_count; i++)
        if (is_for(&memory->shelves[i], request))
            return ERRAND_OK;
    return errand_fail(ERRAND_NOT_FOUND,
                       "no handler of this process has queue %s, and memory mode has no other",
                       request->queue);
}

static void put_copy(struct memory *memory, struct shelf *shelf, const errand_request *request,
                     int64_t number, const errand_id *id, int64_t backoff_max_ms) {
    struct backend *backend = &memory->base;
    int64_t now_ms = backend->settings->now_ms();
    struct submitted submitted = {*id,           request->payload,     request->size,
                                  request->key,  request->traceparent, request->tracestate,
                                  backoff_max_ms};
    errand_job *job = job_create(sizeof(struct memory_job), backend, shelf->handler, &submitted);
    memory_job(job)->number = number;
    memory_job(job)->not_before_ms = job->due_ms = request_due_ms(request, now_ms);

    pthread_mutex_lock(&memory->lock);
    struct record *record = record_create(shelf, job);
    record->created_ms = now_ms;
    record->due_ms = MAX(job->due_ms, now_ms);
    record->awaited = request->awaited;
    pthread_mutex_unlock(&memory->lock);
    if (backend->host.admit(backend->host.context, job))
        return;

    pthread_mutex_lock(&memory->lock);
    lines_add(&shelf->lines, job);
    pthread_mutex_unlock(&memory->lock);
    backend->host.wake(backend->host.context);
}

static errand_status put(struct backend *backend, const struct submission *submission) {
    struct memory *memory = (struct memory *)backend;
    errand_status status = ERRAND_OK;
    for (size_t i = 0; i < submission->count && !status; i++)
        status = check_handled(memory, &submission->requests[i]);

    for (size_t i = 0; i < submission->count && !status; i++) {
        const errand_request *request = &submission->requests[i];
        if ((status = backend->host.reserve(backend->host.context, request)))
            break;
        int64_t number = ++memory->last_number;
        id_write_number(submission->ids[i].text, number);
        for (size_t s = 0; s < memory->shelf_count; s++)
            if (is_for(&memory->shelves[s], request))
                put_copy(memory, &memory->shelves[s], request, number, &submission->ids[i],
                         submission->backoff_max_ms);
    }
    return status;
}

/* Of the queue's handlers, the one named like it, or else the first. */
static const struct shelf *main_shelf(const struct memory *memory, const char *queue) {
    const struct shelf *chosen = NULL;
    for (const struct shelf *shelf = memory->shelves; shelf < memory->shelves + memory->shelf_count;
         shelf++)
        if (!strcmp(shelf->handler->queue, queue) &&
            (!chosen || !strcmp(shelf->handler->name, queue)))
            chosen = shelf;
    return chosen;
}

static struct record *copy_to_watch(const struct memory *memory, const char *handler,
                                    const errand_id *id) {
    for (size_t i = 0; i < memory->shelf_count; i++) {
        const struct shelf *shelf = &memory->shelves[i];
        if (handler ? strcmp(handler, shelf->handler->name) == 0 : record_find(shelf, id) != NULL)
            return record_find(handler ? shelf : main_shelf(memory, shelf->handler->queue), id);
    }
    return NULL;
}

static void stop_awaiting(struct memory *memory, const errand_id *id) {
    for (size_t i = 0; i < memory->shelf_count; i++) {
        struct record *record = record_find(&memory->shelves[i], id);
        if (record)
            record_stop_awaiting(memory, record);
    }
}

static errand_status watch(struct backend *backend, const char *handler, const errand_id *ids,
                           size_t count, errand_future *const *futures) {
    struct memory *memory = (struct memory *)backend;
    GArray *outcomes = outcomes_create();
    pthread_mutex_lock(&memory->lock);
    for (size_t i = 0; i < count; i++) {
        struct record *record = copy_to_watch(memory, handler, &ids[i]);
        if (record)
            record_watch(record, futures[i], outcomes);
        else
            outcomes_add(outcomes, errand_future_ref(futures[i]), ERRAND_STATE_ANY, NULL, 0);
        stop_awaiting(memory, &ids[i]);
    }
    pthread_mutex_unlock(&memory->lock);
    outcomes_deliver(outcomes);
    return ERRAND_OK;
}

static int latest_first(const void *left, const void *right) {
    const errand_job *a = *(errand_job *const *)left, *b = *(errand_job *const *)right;
    return (memory_job(a)->number < memory_job(b)->number) -
           (memory_job(a)->number > memory_job(b)->number);
}

static void put_back(errand_job *job) {
    struct record *record = memory_job(job)->record;
    if (job->attempt.verdict.kind == VERDICT_RETRY && job->attempt.output) {
        g_free(record->error);
        record->error = g_steal_pointer(&job->attempt.output);
    }
    memory_job(job)->not_before_ms = job->attempt.verdict.due_ms;
    job_rearm(job);
    record->due_ms = job->due_ms;
    lines_put_back(&record->shelf->lines, job);
}

static void settle(struct memory *memory, struct job_list *settled, GArray *outcomes) {
    g_autoptr(GPtrArray) returning = g_ptr_array_new();
    for (errand_job *job; (job = job_list_pop(settled));) {
        struct record *record = memory_job(job)->record;
        if (!verdict_is_final(&job->attempt.verdict)) {
            g_ptr_array_add(returning, job);
        } else {
            if (record->claimed)
                lines_drop(&record->shelf->lines, job);
            record_end(memory, record, verdict_state(&job->attempt.verdict), outcomes);
        }
        record->claimed = false;
    }
    g_ptr_array_sort(returning, latest_first);
    for (guint i = 0; i < returning->len; i++)
        put_back(returning->pdata[i]);
}

/* Returns when there will be more. */
static int64_t claim_from(struct shelf *shelf, struct claim *claim, int64_t now_ms) {
    struct rate rate = claim->rate;
    size_t room = rate_allows(rate, &shelf->pace, now_ms, claim->room);
    for (errand_job *job;
         claim->jobs.count < room && (job = lines_take(&shelf->lines, now_ms, claim->key_depth));) {
        memory_job(job)->record->claimed = true;
        job_list_push(&claim->jobs, job);
    }
    rate_spend(rate, &shelf->pace, claim->jobs.count);
    if (claim->jobs.count == claim->room)
        return INT64_MAX; /* the engine comes back when it has room */
    return MAX(lines_next_ms(&shelf->lines), rate_next_ms(shelf->pace));
}

static errand_status exchange(struct backend *backend, struct exchange *exchange) {
    struct memory *memory = (struct memory *)backend;
    GArray *outcomes = outcomes_create();
    int64_t now_ms = backend->settings->now_ms();
    pthread_mutex_lock(&memory->lock);
    settle(memory, &exchange->settled, outcomes);
    exchange->empty = true;
    for (size_t i = 0; i < memory->shelf_count; i++) {
        int64_t next_ms = claim_from(&memory->shelves[i], &exchange->claims[i], now_ms);
        exchange->next_ms = MIN(exchange->next_ms, next_ms);
        exchange->empty &= memory->shelves[i].unfinished == 0;
    }
    pthread_mutex_unlock(&memory->lock);
    outcomes_deliver(outcomes);
    return ERRAND_OK;
}

static errand_status ping(struct backend *backend) {
    (void)backend;
    return ERRAND_OK;
}

static void clear_shelf(struct memory *memory, struct shelf *shelf, GArray *outcomes) {
    if (shelf->unfinished > 0)
        report(memory->base.settings, ERRAND_LEVEL_ERROR, "cancelled",
               "%" PRId64 " unfinished jobs of handler %s end with the process", shelf->unfinished,
               shelf->handler->name);
    memory_lines_finish(&shelf->lines);
    while (shelf->records.head) {
        struct record *record = shelf->records.head->data;
        if (record->outcome == ERRAND_STATE_ANY)
            record_end(memory, record, ERRAND_STATE_CANCELLED, outcomes);
        record_destroy(record);
    }
    g_hash_table_unref(shelf->by_number);
}

static void close_memory(struct backend *backend) {
    struct memory *memory = (struct memory *)backend;
    GArray *outcomes = outcomes_create();
    for (size_t i = 0; i < memory->shelf_count; i++)
        clear_shelf(memory, &memory->shelves[i], outcomes);
    outcomes_deliver(outcomes);
    pthread_mutex_destroy(&memory->lock);
    g_free(memory->shelves);
    g_free(memory);
}

static const struct backend_ops ops = {
    .close = close_memory,
    .put = put,
    .watch = watch,
    .subscribe = subscribe,
    .exchange = exchange,
    .stats = memory_stats,
    .workers = memory_workers,
    .find = memory_find,
    .ping = ping,
};

static errand_status open_memory(const struct settings *settings, struct backend_host host,
                                 struct backend **out) {
    struct memory *memory = g_new(struct memory, 1);
    *memory = (struct memory){
        .base = {&ops, settings, .host = host},
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .recent = {.max_jobs = 10000, .max_bytes = 8 << 20},
        .awaited = {.max_jobs = 100000, .max_bytes = 256 << 20},
    };
    *out = &memory->base;
    return ERRAND_OK;
}

const struct backend_kind memory_kind = {MODE_MEMORY, "memory mode",
                                         FEATURE_KEYED_DELAY | FEATURE_AWAIT, .open = open_memory};
