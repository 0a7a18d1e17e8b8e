/* The answers of `status` and `activity` in Prometheus's text format. */
#include "http/routes.h"
#include "operations/operations.h"

/* One series for each row that has `member`. Entries without help continue the family above. */
struct series {
    const char *name, *type, *help;
    const char *member;
    const char *label; /* a label whose value is `member`; or NULL */
    bool is_presence;  /* the value is 0 if `member` is null, and else 1 */
};

/* clang-format off */
static const struct series store_series[] = {
    {"errand_jobs", "gauge", "Jobs in the store, by state.", .member = "ready", .label = "state"},
    {"errand_jobs", .member = "delayed", .label = "state"},
    {"errand_jobs", .member = "running", .label = "state"},
    {"errand_jobs", .member = "done", .label = "state"},
    {"errand_jobs", .member = "dead", .label = "state"},
    {"errand_jobs", .member = "cancelled", .label = "state"},
    {"errand_oldest_job_age_seconds", "gauge", "How long the next ready job has waited.",
     .member = "oldest_age_ms"},
    {"errand_kafka_lag_records", "gauge", "Records from the first unfinished one to the end.",
     .member = "lag"},
    {"errand_workers", "gauge", "Workers that run the handler.", .member = "workers"},
    {"errand_paused", "gauge", "1 if the handler is paused.", .member = "paused"},
    {"errand_handler_down", "gauge", "1 if a worker cannot reach the handler's code.",
     .member = "down", .is_presence = true},
    {"errand_long_job_age_seconds", "gauge", "How long an unusually long job has run; else 0.",
     .member = "long_job_age_ms"},
    {0},
};

static const struct series outcome_series[] = {
    {"errand_outcomes_total", "counter", "Attempts that ended in this worker.", .member = "done",
     .label = "outcome"},
    {"errand_outcomes_total", .member = "retried", .label = "outcome"},
    {"errand_outcomes_total", .member = "dead", .label = "outcome"},
    {"errand_outcomes_total", .member = "cancelled", .label = "outcome"},
    {0},
};

static const struct series executor_series[] = {
    {"errand_executor_threads", "gauge", "Threads in the pool.", .member = "threads"},
    {"errand_executor_active_threads", "gauge", "Threads that run a job.", .member = "active"},
    {"errand_executor_core_threads", "gauge", "The pool's core size.", .member = "core"},
    {"errand_executor_max_threads", "gauge", "The pool's maximum size.", .member = "max"},
    {"errand_executor_queued_jobs", "gauge", "Jobs that wait for a thread.", .member = "queued"},
    {"errand_executor_capacity_jobs", "gauge", "The queue's capacity.", .member = "capacity"},
    {"errand_executor_rejections_total", "counter", "Jobs that found the executor full.",
     .member = "rejected"},
    {0},
};
/* clang-format on */

static void append_family(GString *out, const char *name, const char *type, const char *help) {
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void append_label(GString *out, const char *label, const char *value) {
    g_string_append_printf(out, "%s%s=\"", out->str[out->len - 1] == '{' ? "" : ",", label);
    for (const char *c = value ? value : ""; *c; c++) {
        if (*c == '"' || *c == '\\' || *c == '\n')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c == '\n' ? 'n' : *c);
    }
    g_string_append_c(out, '"');
}

/* Leaves the braces open. `subject` is the label for the row's name. */
static void append_name(GString *out, const char *name, const char *suffix, const char *subject,
                        const json_t *row) {
    g_string_append_printf(out, "%s%s{", name, suffix);
    append_label(out, subject, member_text(row, "name"));
    if (member_text(row, "queue"))
        append_label(out, "queue", member_text(row, "queue"));
}

static void append_value(GString *out, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, "} %s\n", g_ascii_formatd(text, sizeof text, "%.15g", value));
}

static void append_series(GString *out, const struct series *series, const char *subject,
                          const json_t *rows) {
    for (; series->name; series++) {
        if (series->help)
            append_family(out, series->name, series->type, series->help);
        double scale = g_str_has_suffix(series->member, "_ms") ? 1e3 : 1;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            const json_t *value = json_object_get(row, series->member);
            if (series->is_presence)
                value = json_boolean(!json_is_null(value));
            if (json_is_null(value))
                continue;
            append_name(out, series->name, "", subject, row);
            if (series->label)
                append_label(out, series->label, series->member);
            append_value(out, json_is_true(value) ? 1 : json_number_value(value) / scale);
        }
    }
}

static void append_histogram(GString *out, const char *name, const json_t *handler,
                             const json_t *histogram) {
    const json_t *bounds = json_object_get(histogram, "bounds_us");
    const json_t *counts = json_object_get(histogram, "counts");
    double total = 0;
    for (size_t i = 0; i < json_array_size(counts); i++) {
        char bound[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";
        if (i < json_array_size(bounds))
            g_ascii_formatd(bound, sizeof bound, "%.15g",
                            json_number_value(json_array_get(bounds, i)) / 1e6);
        total += json_number_value(json_array_get(counts, i));
        append_name(out, name, "_bucket", "handler", handler);
        append_label(out, "le", bound);
        append_value(out, total);
    }
    append_name(out, name, "_sum", "handler", handler);
    append_value(out, (double)member_integer(histogram, "sum_us") / 1e6);
    append_name(out, name, "_count", "handler", handler);
    append_value(out, total);
}

static void append_histograms(GString *out, const char *member, const char *help,
                              const json_t *handlers) {
    g_autofree char *name = g_strdup_printf("errand_job_%s_seconds", member);
    append_family(out, name, "histogram", help);
    for (size_t i = 0; i < json_array_size(handlers); i++) {
        const json_t *handler = json_array_get(handlers, i);
        append_histogram(out, name, handler, json_object_get(handler, member));
    }
}

errand_status serve_metrics(struct exchange *exchange) {
    struct service *service = exchange->service;
    json_auto_t *activity = NULL;
    errand_status status = service_activity(service, &activity);
    if (status != ERRAND_OK)
        return status;
    /* This worker's own figures matter most when the store is down. */
    json_auto_t *store = NULL;
    bool up = operation_status(service->errand, service->mode, &store) == ERRAND_OK;

    g_autoptr(GString) out = g_string_new(NULL);
    const json_t *handlers = json_object_get(activity, "handlers");
    append_family(out, "errand_store_up", "gauge", "1 if the store or broker answered.");
    g_string_append_printf(out, "errand_store_up %d\n", up);
    append_series(out, store_series, "handler", json_object_get(store, "handlers"));
    append_series(out, outcome_series, "handler", handlers);
    append_histograms(out, "wait", "From when a job was due until it started.", handlers);
    append_histograms(out, "run", "How long an attempt ran.", handlers);
    append_series(out, executor_series, "executor", json_object_get(activity, "executors"));
    exchange_send(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", out->str,
                  out->len);
    return ERRAND_OK;
}
