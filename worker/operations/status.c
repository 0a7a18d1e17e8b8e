/* The state of the store, of this process and of the configuration. */
#include "operations/operations.h"

/* What most needs an operator's attention; or NULL. */
static const char *note_for(const errand_handler_info *handler) {
    if (!handler->name)
        return "no handler";
    if (handler->paused)
        return "paused";
    if (handler->workers == 0)
        return "no worker";
    if (handler->down)
        return "down";
    return handler->long_job ? "long job" : NULL;
}

static void add_handler(const errand_handler_info *handler, void *list) {
    json_t *object = json_object();
    json_object_set_new(object, "name", value_text(handler->name));
    json_object_set_new(object, "queue", value_text(handler->queue));
    json_object_set_new(object, "ready", value_count(handler->ready));
    json_object_set_new(object, "delayed", value_count(handler->delayed));
    json_object_set_new(object, "running", value_count(handler->running));
    json_object_set_new(object, "done", value_count(handler->done));
    json_object_set_new(object, "dead", value_count(handler->dead));
    json_object_set_new(object, "cancelled", value_count(handler->cancelled));
    json_object_set_new(object, "lag", value_count(handler->lag));
    json_object_set_new(object, "oldest_age_ms", value_count(handler->oldest_age_ms));
    json_object_set_new(object, "workers", value_count(handler->workers));
    json_object_set_new(object, "paused", json_boolean(handler->paused));
    json_object_set_new(object, "note", value_text(note_for(handler)));
    json_object_set_new(object, "down", value_text(handler->down));
    json_object_set_new(object, "long_job", value_text(handler->long_job));
    int64_t age_ms = g_get_real_time() / 1000 - handler->long_job_started_ms;
    json_object_set_new(object, "long_job_age_ms",
                        json_integer(handler->long_job ? MAX(age_ms, 1) : 0));
    json_array_append_new(list, object);
}

static void add_worker(const errand_worker_info *worker, void *list) {
    json_t *handlers = json_array();
    g_auto(GStrv) names = g_strsplit(worker->handlers ? worker->handlers : "", ",", -1);
    for (char **name = names; *name; name++)
        json_array_append_new(handlers, value_text(*name));
    json_array_append_new(list,
                          json_pack("{s:o, s:o, s:o, s:o}", "name", value_text(worker->name),
                                    "handlers", handlers, "started", value_time(worker->started_ms),
                                    "running", value_count(worker->running)));
}

errand_status operation_status(errand *e, const char *mode, json_t **out) {
    json_auto_t *handlers = json_array();
    json_auto_t *workers = json_array();
    errand_status status = errand_list_handlers(e, add_handler, handlers);
    if (status == ERRAND_OK)
        status = errand_list_workers(e, add_worker, workers);
    if (status == ERRAND_OK)
        *out = json_pack("{s:s, s:O, s:O}", "mode", mode, "handlers", handlers, "workers", workers);
    return status;
}

static json_t *value_limit(int limit) {
    return limit == ERRAND_UNBOUNDED ? json_null() : json_integer(limit);
}

static void add_executor(const errand_executor_info *executor, void *list) {
    const errand_executor_stats *stats = executor->stats;
    json_t *object = json_object();
    json_object_set_new(object, "name", value_text(executor->name));
    json_object_set_new(object, "threads", json_integer(stats->pool_size));
    json_object_set_new(object, "active", json_integer(stats->active_count));
    json_object_set_new(object, "core", json_integer(stats->core_pool_size));
    json_object_set_new(object, "max", value_limit(executor->options->max_pool_size));
    json_object_set_new(object, "queued", json_integer((json_int_t)stats->queue_size));
    json_object_set_new(object, "capacity", value_limit(executor->options->queue_capacity));
    json_object_set_new(object, "completed", json_integer((json_int_t)stats->completed));
    json_object_set_new(object, "rejected", json_integer((json_int_t)stats->rejected));
    json_array_append_new(list, object);
}

static json_t *value_histogram(const errand_histogram *histogram) {
    json_t *bounds = json_array();
    json_t *counts = json_array();
    for (int i = 0; i < ERRAND_HISTOGRAM_BUCKETS; i++) {
        if (i < ERRAND_HISTOGRAM_BUCKETS - 1)
            json_array_append_new(bounds, json_integer(histogram->bounds_us[i]));
        json_array_append_new(counts, json_integer((json_int_t)histogram->counts[i]));
    }
    return json_pack("{s:o, s:o, s:I}", "bounds_us", bounds, "counts", counts, "sum_us",
                     (json_int_t)histogram->sum_us);
}

static void add_metrics(const errand_metrics *metrics, void *list) {
    json_t *object = json_object();
    json_object_set_new(object, "name", value_text(metrics->handler));
    json_object_set_new(object, "done", json_integer((json_int_t)metrics->done));
    json_object_set_new(object, "retried", json_integer((json_int_t)metrics->retried));
    json_object_set_new(object, "dead", json_integer((json_int_t)metrics->dead));
    json_object_set_new(object, "cancelled", json_integer((json_int_t)metrics->cancelled));
    json_object_set_new(object, "wait", value_histogram(&metrics->wait));
    json_object_set_new(object, "run", value_histogram(&metrics->run));
    json_array_append_new(list, object);
}

static void add_schedule(const errand_configured_schedule *schedule, void *list) {
    json_t *next = json_array();
    for (int i = 0; i < ERRAND_NEXT_RUNS; i++)
        json_array_append_new(next, value_time(schedule->next_ms[i]));
    json_array_append_new(list,
                          json_pack("{s:s, s:s, s:s?, s:s?, s:s?, s:o}", "name", schedule->name,
                                    "queue", schedule->queue, "cron", schedule->cron, "every",
                                    schedule->every, "zone", schedule->zone, "next", next));
}

errand_status operation_activity(errand *e, const errand_config *config, json_t **out) {
    json_auto_t *executors = json_array();
    json_auto_t *handlers = json_array();
    json_auto_t *schedules = json_array();
    errand_list_executors(e, add_executor, executors);
    errand_list_metrics(e, add_metrics, handlers);
    errand_status status = errand_config_list_schedules(config, add_schedule, schedules);
    if (status == ERRAND_OK)
        *out = json_pack("{s:O, s:O, s:O}", "executors", executors, "handlers", handlers,
                         "schedules", schedules);
    return status;
}

static void add_configured(const errand_configured_handler *handler, void *list) {
    json_array_append_new(list,
                          json_pack("{s:s, s:s, s:o, s:s, s:s}", "name", handler->name, "queue",
                                    handler->queue, "topic", value_text(handler->topic), "kind",
                                    handler->kind, "executor", handler->executor));
}

static void add_warning(const char *warning, void *list) {
    json_array_append_new(list, value_text(warning));
}

errand_status operation_check(const errand_config *config, json_t **out) {
    json_auto_t *handlers = json_array();
    json_auto_t *schedules = json_array();
    json_auto_t *warnings = json_array();
    errand_status status = errand_config_check(config, add_warning, warnings);
    if (status == ERRAND_OK)
        status = errand_config_list_handlers(config, add_configured, handlers);
    if (status == ERRAND_OK)
        status = errand_config_list_schedules(config, add_schedule, schedules);
    if (status == ERRAND_OK)
        *out = json_pack("{s:s, s:O, s:O, s:O}", "mode", errand_config_get(config, "mode"),
                         "handlers", handlers, "schedules", schedules, "warnings", warnings);
    return status;
}
