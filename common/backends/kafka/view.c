#include "backends/kafka/view.h"

#include "job/listing.h"
#include "text/trace.h"

/* The entry of a key that is being retried, if this record is the job in question. */
static const struct unfinished *retry_of(const struct standing *standing,
                                         const struct record *record) {
    const GArray *entries = standing->checkpoint.entries;
    for (size_t i = 0; record->chain && i < entries->len; i++) {
        const struct unfinished *entry = &g_array_index(entries, struct unfinished, i);
        if (entry->key == record->chain && entry->first == record->message->offset && entry->due_ms)
            return entry;
    }
    return NULL;
}

errand_state standing_state(const struct standing *standing, const struct record *record,
                            int64_t now_ms) {
    const struct checkpoint *checkpoint = &standing->checkpoint;
    int64_t offset = record->message->offset;
    if (checkpoint_is_finished(checkpoint, offset, record->chain))
        return ERRAND_STATE_DONE;
    const struct unfinished *entry = checkpoint_find(checkpoint, offset, record->chain);
    if (entry && entry->claimed && checkpoint->open)
        return ERRAND_STATE_RUNNING;
    const struct unfinished *retry = entry ? retry_of(standing, record) : NULL;
    int64_t due_ms = retry ? retry->due_ms : record->envelope.due_ms;
    return due_ms > now_ms ? ERRAND_STATE_DELAYED : ERRAND_STATE_READY;
}

static void *own(struct view *view, void *allocation) {
    g_ptr_array_add(view->owned, allocation);
    return allocation;
}

static const char *copy_bytes(struct view *view, const void *bytes, size_t size) {
    return size > 0 ? own(view, g_memdup2(bytes, size)) : "";
}

static void copy_history(struct view *view, const struct envelope *envelope) {
    errand_job_info *info = &view->info;
    errand_attempt *history =
        envelope->history[0] ? own(view, g_new(errand_attempt, HISTORY_MAX)) : NULL;
    info->history = history;
    info->history_count = 0;
    for (const char *const *line = envelope->history; *line; line++)
        info->history_count +=
            attempt_read(&history[info->history_count], own(view, g_strdup(*line)));
    info->attempts = (int)envelope->attempts;
    info->finished_ms = envelope->finished_ms;
    info->error = own(view, g_strdup(envelope->error));
    if (!info->error && info->history_count > 0)
        info->error = history[info->history_count - 1].error;
}

struct view *view_create(const struct route *route, const struct standing *standing,
                         const struct record *record, errand_state state) {
    const rd_kafka_message_t *message = record->message;
    struct view *view = g_new(struct view, 1);
    *view = (struct view){.route = route,
                          .written_ms = rd_kafka_message_timestamp(message, NULL),
                          .owned = g_ptr_array_new_with_free_func(g_free)};
    errand_id id;
    record_id(record, &route->label, &id);
    char key[ERRAND_KEY_MAX + 1];
    const char *traceparent = record->envelope.traceparent,
               *tracestate = record->envelope.tracestate;
    struct trace_room room;
    trace_normalize(&traceparent, &tracestate, &room);
    view->info = (errand_job_info){
        .id = own(view, g_strdup(id.text)),
        .handler = route->handler,
        .queue = route->queue,
        .state = state,
        .progress = ERRAND_COUNT_UNKNOWN,
        .key = own(view, g_strdup(record_key(record, key))),
        .traceparent = own(view, g_strdup(traceparent)),
        .tracestate = own(view, g_strdup(tracestate)),
        .payload = copy_bytes(view, message->payload, message->len),
        .size = message->len,
        .created_ms = record_created_ms(record),
        .due_ms = record->envelope.due_ms,
    };
    copy_history(view, &record->envelope);
    const struct unfinished *retry = standing ? retry_of(standing, record) : NULL;
    if (retry) {
        view->info.attempts = retry->attempts;
        view->info.due_ms = retry->due_ms;
    }
    if (state == ERRAND_STATE_DONE)
        view->info.attempts = 1; /* or it would have left an outcome */
    if (!standing)
        view->grave_key = own(view, g_strndup(message->key, message->key_len));
    return view;
}

void view_add_outcome(struct view *view, const struct record *outcome) {
    copy_history(view, &outcome->envelope);
    view->info.state = ERRAND_STATE_DONE;
    view->info.result = copy_bytes(view, outcome->message->payload, outcome->message->len);
    view->info.result_is_dropped = outcome->envelope.dropped;
    view->info.result_size = outcome->message->len;
    view->written_ms = rd_kafka_message_timestamp(outcome->message, NULL);
}

void view_explain(struct view *view, const struct settings *settings, bool has_workers,
                  const char *down) {
    errand_job_info *info = &view->info;
    struct obstacles obstacles = {.until_ms = info->due_ms,
                                  .no_worker = !has_workers,
                                  .down = down,
                                  .may_be_blocked = info->key != NULL};
    info->waiting_for = own(view, explain_wait(settings, info, &obstacles));
}

void view_destroy(struct view *view) {
    if (!view)
        return;
    g_ptr_array_unref(view->owned);
    g_free(view);
}

bool route_matches(const struct route *route, const errand_filter *filter) {
    return filter_selects_handler(filter, route->handler, route->queue);
}
