/* Jobs that live and die with this process. */
#include "backends/memory/backend.h"

#include "backends/memory/store.h"
#include "job/id.h"
#include "job/report.h"

#include <inttypes.h>
#include <string.h>

static struct shelf *shelf_of(const struct memory *memory, const struct handler_settings *handler) {
    for (size_t i = 0; i < memory->shelf_count; i++)
        if (memory->shelves[i]->handler == handler)
            return memory->shelves[i];
    return NULL;
}

static struct shelf *shelf_create(const struct handler_settings *handler) {
    struct shelf *shelf = g_new(struct shelf, 1);
    *shelf = (struct shelf){handler, .by_number = g_hash_table_new(NULL, NULL)};
    memory_lines_init(&shelf->lines);
    return shelf;
}

static void shelf_destroy(struct memory *memory, struct shelf *shelf, GArray *outcomes) {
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
    g_free((char *)shelf->health.down);
    g_free(shelf);
}

static errand_status subscribe(struct backend *backend,
                               const struct handler_settings *const *handlers, size_t count) {
    struct memory *memory = (struct memory *)backend;
    GArray *outcomes = outcomes_create();
    struct shelf **shelves = g_new(struct shelf *, count);
    pthread_mutex_lock(&memory->lock);
    for (size_t i = 0; i < count; i++)
        if (!(shelves[i] = shelf_of(memory, handlers[i])))
            shelves[i] = shelf_create(handlers[i]);
    for (size_t old = 0; old < memory->shelf_count; old++) {
        bool stays = false;
        for (size_t i = 0; i < count; i++)
            stays |= shelves[i] == memory->shelves[old];
        if (!stays)
            shelf_destroy(memory, memory->shelves[old], outcomes);
    }
    g_free(memory->shelves);
    memory->shelves = shelves;
    memory->shelf_count = count;
    if (!memory->started_ms)
        memory->started_ms = backend->settings->now_ms();
    pthread_mutex_unlock(&memory->lock);
    outcomes_deliver(outcomes);
    return ERRAND_OK;
}

static errand_status put(struct backend *backend, const struct submission *submission) {
    struct memory *memory = (struct memory *)backend;
    const errand_request *request = submission->requests;
    int64_t number = ++memory->last_number, now_ms = backend->settings->now_ms();
    id_write_number(g_stpcpy(submission->ids->text, memory->id_prefix), number);
    struct submitted submitted = {*submission->ids,
                                  request->payload,
                                  request->size,
                                  request->key,
                                  request->traceparent,
                                  request->tracestate,
                                  submission->backoff_max_ms};
    for (const struct handler_settings *const *handler = submission->handlers; *handler;
         handler++) {
        errand_job *job = job_create(sizeof(struct record), *handler, &submitted);
        struct record *record = record_of(job);
        record->number = number;
        record->created_ms = now_ms;
        record->not_before_ms = request_due_ms(request, now_ms);
        record->awaited = request->awaited;
        job->due_ms = MAX(record->not_before_ms, now_ms);
        job_list_push(submission->copies, job);

        pthread_mutex_lock(&memory->lock);
        record_shelve(shelf_of(memory, *handler), record);
        pthread_mutex_unlock(&memory->lock);
    }
    return ERRAND_OK;
}

/* Of the queue's handlers, the one named like it, or else the first. */
static const struct shelf *main_shelf(const struct memory *memory, const char *queue) {
    const struct shelf *chosen = NULL;
    for (size_t i = 0; i < memory->shelf_count; i++) {
        const struct shelf *shelf = memory->shelves[i];
        if (!strcmp(shelf->handler->queue, queue) &&
            (!chosen || !strcmp(shelf->handler->name, queue)))
            chosen = shelf;
    }
    return chosen;
}

static struct record *copy_to_watch(const struct memory *memory, const char *handler,
                                    const errand_id *id) {
    for (size_t i = 0; i < memory->shelf_count; i++) {
        const struct shelf *shelf = memory->shelves[i];
        if (handler ? strcmp(handler, shelf->handler->name) == 0 : record_find(shelf, id) != NULL)
            return record_find(handler ? shelf : main_shelf(memory, shelf->handler->queue), id);
    }
    return NULL;
}

static void stop_awaiting(struct memory *memory, const errand_id *id) {
    for (size_t i = 0; i < memory->shelf_count; i++) {
        struct record *record = record_find(memory->shelves[i], id);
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
    return (record_of(a)->number < record_of(b)->number) -
           (record_of(a)->number > record_of(b)->number);
}

/* One that the engine gives back straight from its submit goes to the end of its line. */
static void put_back(errand_job *job) {
    struct record *record = record_of(job);
    if (job->attempt.verdict.kind == VERDICT_RETRY) {
        record->not_before_ms = job->attempt.verdict.due_ms;
        if (job->attempt.output) {
            g_free(record->error);
            record->error = g_steal_pointer(&job->attempt.output);
        }
    }
    job_rearm(job);
    (record->claimed ? lines_put_back : lines_add)(&record->shelf->lines, job);
    record->claimed = false;
}

static void settle(struct memory *memory, struct job_list *settled, GArray *outcomes) {
    g_autoptr(GPtrArray) returning = g_ptr_array_new();
    for (errand_job *job; (job = job_list_pop(settled));) {
        struct record *record = record_of(job);
        if (verdict_is_final(&job->attempt.verdict)) {
            if (record->claimed)
                lines_drop(&record->shelf->lines, job);
            record_end(memory, record, verdict_state(&job->attempt.verdict), outcomes);
        } else if (record->claimed) {
            g_ptr_array_add(returning, job);
        } else {
            put_back(job);
        }
    }
    g_ptr_array_sort(returning, latest_first);
    for (guint i = 0; i < returning->len; i++)
        put_back(returning->pdata[i]);
}

/* Returns when there will be more. */
static int64_t claim_from(struct shelf *shelf, struct claim *claim, int64_t now_ms) {
    if (shelf->health.version != claim->health.version) {
        g_free((char *)shelf->health.down);
        shelf->health = claim->health;
        shelf->health.down = g_strdup(claim->health.down);
    }
    struct rate rate = claim->rate;
    size_t room = rate_allows(rate, &shelf->pace, now_ms, claim->room);
    for (errand_job *job;
         claim->jobs.count < room && (job = lines_take(&shelf->lines, now_ms, claim->key_depth));) {
        record_of(job)->claimed = true;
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
        int64_t next_ms = claim_from(memory->shelves[i], &exchange->claims[i], now_ms);
        exchange->next_ms = MIN(exchange->next_ms, next_ms);
        exchange->empty &= memory->shelves[i]->unfinished == 0;
    }
    pthread_mutex_unlock(&memory->lock);
    outcomes_deliver(outcomes);
    return ERRAND_OK;
}

static errand_status ping(struct backend *backend) {
    (void)backend;
    return ERRAND_OK;
}

static void close_memory(struct backend *backend) {
    struct memory *memory = (struct memory *)backend;
    subscribe(backend, NULL, 0);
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
    /* Handlers tell a repeat by its id, so no two runs may give out the same one. */
    g_autoptr(GRand) random = g_rand_new();
    g_snprintf(memory->id_prefix, sizeof memory->id_prefix, "%08x%04x-", g_rand_int(random),
               g_rand_int(random) >> 16);
    *out = &memory->base;
    return ERRAND_OK;
}

const struct backend_kind memory_kind = {MODE_MEMORY, "memory mode",
                                         FEATURE_KEYED_DELAY | FEATURE_AWAIT, .open = open_memory};
