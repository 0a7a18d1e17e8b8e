/* Listings of jobs. */
#include "operations/operations.h"

#include "text/format.h"

enum {
    PAGE_JOBS = 50,
    PREVIEW_BYTES = 200,
    GROUPED_JOBS = 5000, /* how many dead jobs a grouping looks at */
};

static json_t *value_history(const errand_job_info *job) {
    json_t *history = json_array();
    for (size_t i = 0; i < job->history_count; i++) {
        const errand_attempt *attempt = &job->history[i];
        json_array_append_new(
            history,
            json_pack("{s:i, s:o, s:o, s:o, s:o}", "number", attempt->number, "started",
                      value_time(attempt->started_ms), "finished", value_time(attempt->finished_ms),
                      "worker", value_text(attempt->worker), "error", value_text(attempt->error)));
    }
    return history;
}

static json_t *value_job(const errand_job_info *job, size_t preview, bool details) {
    json_t *object = json_object();
    json_object_set_new(object, "id", value_text(job->id));
    json_object_set_new(object, "handler", value_text(job->handler));
    json_object_set_new(object, "queue", value_text(job->queue));
    json_object_set_new(object, "state", value_text(errand_state_name(job->state)));
    json_object_set_new(object, "attempts", json_integer(job->attempts));
    json_object_set_new(object, "error", value_text(job->error));
    json_object_set_new(object, "key", value_text(job->key));
    json_object_set_new(object, "priority", json_integer(job->priority));
    json_object_set_new(object, "progress", value_count(job->progress));
    json_object_set_new(object, "progress_note", value_text(job->progress_note));
    json_object_set_new(object, "traceparent", value_text(job->traceparent));
    json_object_set_new(object, "tracestate", value_text(job->tracestate));
    json_object_set_new(object, "created", value_time(job->created_ms));
    json_object_set_new(object, "due", value_time(job->due_ms));
    json_object_set_new(object, "finished", value_time(job->finished_ms));
    value_set_bytes(object, "payload", job->payload ? job->payload : "", job->size, preview);
    value_set_bytes(object, "result", job->result_is_dropped ? NULL : job->result, job->result_size,
                    preview);
    json_object_set_new(object, "result_dropped", json_boolean(job->result_is_dropped));
    if (details) {
        json_object_set_new(object, "waiting_for", value_text(job->waiting_for));
        json_object_set_new(object, "history", value_history(job));
    }
    return object;
}

struct stream {
    struct listing listing;
    bool details;
};

static void pass_job(const errand_job_info *job, void *context) {
    const struct stream *stream = context;
    json_auto_t *object = value_job(job, stream->listing.preview, stream->details);
    stream->listing.take(object, stream->listing.context);
}

errand_status operation_stream(errand *e, const struct query *query, struct listing listing,
                               errand_page *page) {
    struct stream stream = {listing, query->filter.details};
    return errand_list_jobs(e, &query->filter, pass_job, &stream, page);
}

static void append(json_t *job, void *list) {
    json_array_append(list, job);
}

errand_status operation_list(errand *e, const struct query *query, json_t **out) {
    struct query paged = *query;
    if (!paged.filter.limit)
        paged.filter.limit = PAGE_JOBS;
    json_auto_t *jobs = json_array();
    errand_page page = {0};
    errand_status status =
        operation_stream(e, &paged, (struct listing){PREVIEW_BYTES, append, jobs}, &page);
    if (status == ERRAND_OK)
        *out = json_pack("{s:O, s:I, s:o}", "jobs", jobs, "examined", (json_int_t)page.examined,
                         "next", value_text(*page.next ? page.next : NULL));
    return status;
}

errand_status operation_show(errand *e, const struct query *query, json_t **out) {
    struct query detailed = *query;
    detailed.filter.details = true;
    json_auto_t *jobs = json_array();
    errand_status status = operation_stream(e, &detailed, (struct listing){0, append, jobs}, NULL);
    if (status != ERRAND_OK)
        return status;
    if (json_array_size(jobs) == 0) {
        g_autofree char *id = format_quoted(query->filter.ids[0].text);
        return errand_fail(ERRAND_NOT_FOUND, "there is no job %s, or it is no longer kept", id);
    }
    *out = json_pack("{s:O}", "jobs", jobs);
    return ERRAND_OK;
}

/* `groups` maps a handler and an error to their JSON object. */
static void count_error(const errand_job_info *job, void *groups) {
    char *key = g_strconcat(job->handler ? job->handler : "", " ", job->error, NULL);
    json_t *group = g_hash_table_lookup(groups, key);
    if (group) {
        json_integer_set(json_object_get(group, "count"), member_integer(group, "count") + 1);
        g_free(key);
        return;
    }
    g_hash_table_insert(groups, key,
                        json_pack("{s:o, s:o, s:i, s:o}", "handler", value_text(job->handler),
                                  "error", value_text(job->error), "count", 1, "example",
                                  value_text(job->id)));
}

static int commonest_first(const void *a, const void *b) {
    int64_t difference = member_integer(b, "count") - member_integer(a, "count");
    return difference ? (int)difference
                      : g_strcmp0(member_text(a, "example"), member_text(b, "example"));
}

errand_status operation_errors(errand *e, const struct query *query, json_t **out) {
    errand_filter filter = query->filter;
    if (filter.state != ERRAND_STATE_ANY && filter.state != ERRAND_STATE_DEAD)
        return errand_fail(ERRAND_INVALID, "only dead jobs are grouped by error");
    filter.state = ERRAND_STATE_DEAD;
    if (!filter.limit)
        filter.limit = GROUPED_JOBS;
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    errand_page page = {0};
    errand_status status = errand_list_jobs(e, &filter, count_error, groups, &page);

    json_auto_t *errors = json_array();
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(groups), commonest_first);
    for (GList *group = sorted; group; group = group->next)
        json_array_append_new(errors, group->data);
    if (status == ERRAND_OK)
        *out = json_pack("{s:O, s:I, s:b}", "errors", errors, "examined", (json_int_t)page.examined,
                         "complete", !*page.next);
    return status;
}
