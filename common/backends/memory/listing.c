/* What an operator sees of the jobs in memory. */
#include "job/listing.h"
#include "backends/memory/store.h"
#include "job/names.h"

static errand_state state_of(const struct record *record, int64_t now_ms) {
    if (record->outcome != ERRAND_STATE_ANY)
        return record->outcome;
    if (record->job.attempt.started)
        return ERRAND_STATE_RUNNING;
    return record->not_before_ms && record->job.due_ms > now_ms ? ERRAND_STATE_DELAYED
                                                                : ERRAND_STATE_READY;
}

static errand_handler_info summarize(const struct shelf *shelf, int64_t now_ms) {
    errand_handler_info info = {.name = shelf->handler->name,
                                .queue = shelf->handler->queue,
                                .done = shelf->ended[ERRAND_STATE_DONE],
                                .dead = shelf->ended[ERRAND_STATE_DEAD],
                                .cancelled = shelf->ended[ERRAND_STATE_CANCELLED],
                                .lag = ERRAND_COUNT_UNKNOWN,
                                .workers = 1};
    health_show(&shelf->health, &info);
    for (const GList *link = shelf->records.head; link; link = link->next) {
        const struct record *record = link->data;
        errand_state state = state_of(record, now_ms);
        info.running += state == ERRAND_STATE_RUNNING;
        info.delayed += state == ERRAND_STATE_DELAYED;
        info.ready += state == ERRAND_STATE_READY;
        if (state == ERRAND_STATE_READY)
            info.oldest_age_ms = MAX(info.oldest_age_ms, now_ms - record->job.due_ms);
    }
    return info;
}

errand_status memory_stats(struct backend *backend, errand_handler_visitor visit, void *context) {
    struct memory *memory = (struct memory *)backend;
    pthread_mutex_lock(&memory->lock);
    for (size_t i = 0; i < memory->shelf_count; i++) {
        errand_handler_info info = summarize(memory->shelves[i], backend->settings->now_ms());
        visit(&info, context);
    }
    pthread_mutex_unlock(&memory->lock);
    return ERRAND_OK;
}

errand_status memory_workers(struct backend *backend, errand_worker_visitor visit, void *context) {
    struct memory *memory = (struct memory *)backend;
    g_autofree char *name = worker_name_create();
    g_autoptr(GString) handlers = g_string_new(NULL);
    pthread_mutex_lock(&memory->lock);
    errand_worker_info info = {.name = name, .started_ms = memory->started_ms};
    for (size_t i = 0; i < memory->shelf_count; i++) {
        g_string_append_printf(handlers, "%s%s", i ? "," : "", memory->shelves[i]->handler->name);
        info.running += summarize(memory->shelves[i], 0).running;
    }
    pthread_mutex_unlock(&memory->lock);
    info.handlers = handlers->str;
    if (info.started_ms)
        visit(&info, context);
    return ERRAND_OK;
}

/* The engine may be writing to an unfinished job, so only its constant fields are read. */
static errand_job_info describe(const struct record *record, int64_t now_ms) {
    const errand_job *job = &record->job;
    errand_job_info info = {.id = job->submitted.id.text,
                            .handler = job->handler->name,
                            .queue = job->handler->queue,
                            .state = state_of(record, now_ms),
                            .attempts = job->attempts_spent,
                            .progress = ERRAND_COUNT_UNKNOWN,
                            .key = job->submitted.key,
                            .traceparent = job->submitted.traceparent,
                            .tracestate = job->submitted.tracestate,
                            .error = record->error,
                            .payload = job->submitted.payload,
                            .size = job->submitted.size,
                            .created_ms = record->created_ms,
                            .due_ms = record->job.due_ms};
    if (record->outcome == ERRAND_STATE_ANY)
        return info;
    info.attempts = job->attempt.verdict.attempts;
    info.finished_ms = job->attempt.finished_ms;
    info.error = record->outcome == ERRAND_STATE_DONE ? NULL : job->attempt.output;
    if (record->outcome == ERRAND_STATE_DONE) {
        info.result_is_dropped = job->attempt.result_is_dropped;
        info.result = job->attempt.output;
        info.result_size = job->attempt.output_size;
    }
    return info;
}

struct listing {
    const struct settings *settings;
    const errand_filter *filter;
    errand_job_visitor visit;
    void *context;
    errand_page *page;
    int64_t now_ms;
    size_t visited, searched_bytes;
};

static void offer(struct listing *listing, const struct record *record) {
    errand_job_info info = describe(record, listing->now_ms);
    listing->page->examined++;
    listing->searched_bytes += listing->filter->contains ? info.size : 0;
    if (!filter_selects_job(listing->filter, &info))
        return;
    struct obstacles obstacles = {.until_ms = info.due_ms,
                                  .down = record->shelf->health.down,
                                  .may_be_blocked = info.key != NULL};
    g_autofree char *reason =
        listing->filter->details ? explain_wait(listing->settings, &info, &obstacles) : NULL;
    info.waiting_for = reason;
    listing->visit(&info, listing->context);
    listing->visited++;
}

static bool is_full(const struct listing *listing) {
    enum { SEARCH_BYTES = 64 << 20 };
    return (listing->filter->limit && listing->visited == listing->filter->limit) ||
           listing->searched_bytes > SEARCH_BYTES;
}

/* Returns the number of the job to go on from, or 0 if the shelf is finished. */
static int64_t list_shelf(struct listing *listing, const struct shelf *shelf, int64_t from) {
    const errand_filter *filter = listing->filter;
    if (!filter_selects_handler(filter, shelf->handler->name, shelf->handler->queue))
        return 0;
    for (size_t i = 0; i < filter->id_count; i++) {
        const struct record *record = record_find(shelf, &filter->ids[i]);
        if (record && !is_full(listing))
            offer(listing, record);
    }
    for (const GList *link = shelf->records.head; link && !filter->id_count; link = link->next) {
        const struct record *record = link->data;
        if (record->number < from)
            continue;
        if (is_full(listing))
            return record->number;
        offer(listing, record);
    }
    return 0;
}

errand_status memory_find(struct backend *backend, const errand_filter *filter,
                          errand_job_visitor visit, void *context, errand_page *page) {
    struct memory *memory = (struct memory *)backend;
    int64_t cursor[2] = {0}; /* shelf, job */
    errand_status status = cursor_parse(filter->after, cursor, 2);
    if (status)
        return status;

    struct listing listing = {backend->settings,           filter, visit, context, page,
                              backend->settings->now_ms(), 0,      0};
    pthread_mutex_lock(&memory->lock);
    for (; (size_t)cursor[0] < memory->shelf_count; cursor[0]++) {
        if ((cursor[1] = list_shelf(&listing, memory->shelves[cursor[0]], cursor[1]))) {
            cursor_format(page, cursor, 2);
            break;
        }
    }
    pthread_mutex_unlock(&memory->lock);
    return ERRAND_OK;
}
