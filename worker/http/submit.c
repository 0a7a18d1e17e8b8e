/* Submitting one job, or a job per line. */
#include "cli/jobs.h"
#include "http/gatherer.h"
#include "http/routes.h"
#include "http/wait.h"
#include "text/parse.h"
#include "text/trace.h"

#include <string.h>

struct submission {
    struct gathered gathered; /* first */
    struct exchange *exchange;
    struct wait_options wait;
    const char *then;
    bool absorbed;
};

static errand_status set_option(void *target, const char *name, const char *value) {
    struct submission *submission = target;
    errand_request *request = &submission->gathered.request;
    if (g_str_equal(name, "wait") || g_str_equal(name, "handler"))
        return wait_set(&submission->wait, name, value);
    if (g_str_equal(name, "key"))
        request->key = value;
    else if (g_str_equal(name, "unique"))
        request->unique = value;
    else if (g_str_equal(name, "then"))
        submission->then = value;
    else if (!g_str_equal(name, "awaited"))
        return request_set(request, name, value);
    else if (parse_boolean(value, &request->awaited) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "awaited: %s", errand_last_error());
    return ERRAND_OK;
}

/* W3C Trace Context has a receiver ignore a traceparent that is invalid or that comes twice, and
 * join the tracestate headers. */
static void read_trace(struct exchange *exchange, errand_request *request) {
    char *parent = exchange->traceparent = exchange_header_list(exchange, "traceparent");
    if (!parent || traceparent_fault(parent) ||
        !g_str_equal(parent, exchange_header(exchange, "traceparent")))
        return;
    request->traceparent = parent;
    request->tracestate = exchange->tracestate = exchange_header_list(exchange, "tracestate");
}

static errand_status submission_init(struct submission *submission, struct exchange *exchange) {
    *submission = (struct submission){
        .exchange = exchange,
        .gathered.request = {.queue = exchange->name,
                             .payload = exchange->body->str,
                             .size = exchange->body->len},
    };
    read_trace(exchange, &submission->gathered.request);
    errand_status status = exchange_parameters(exchange, set_option, submission);
    if (status == ERRAND_OK && submission->wait.handler && !submission->wait.ms)
        return errand_fail(ERRAND_INVALID, "handler says whose result to wait for; add wait");
    submission->gathered.request.awaited |= submission->wait.ms > 0;
    return status;
}

static json_t *receipt(const struct submission *submission, const errand_id *id) {
    json_t *body = json_pack("{s:s}", "id", id->text);
    if (submission->gathered.request.unique)
        json_object_set_new(body, "absorbed", json_boolean(submission->absorbed));
    return body;
}

static void on_submitted(struct gathered *gathered, errand_status status, const errand_id *id) {
    g_autofree struct submission *submission = (struct submission *)gathered;
    struct exchange *exchange = submission->exchange;
    if (status != ERRAND_OK) {
        if (submission->wait.ms)
            wait_release(exchange->service);
        exchange_fail(exchange, status);
    } else if (submission->wait.ms) {
        wait_for(exchange, id, submission->wait, receipt(submission, id));
    } else {
        exchange_send_json(exchange, MHD_HTTP_ACCEPTED, receipt(submission, id));
    }
}

errand_status serve_submit(struct exchange *exchange) {
    struct submission submission;
    errand_status status = submission_init(&submission, exchange);
    if (status == ERRAND_OK && submission.wait.ms)
        status = wait_reserve(exchange->service);
    if (status != ERRAND_OK)
        return status;
    struct submission *kept = g_memdup2(&submission, sizeof submission);
    kept->gathered.done = on_submitted;
    kept->gathered.request.absorbed = &kept->absorbed;
    exchange_suspend(exchange);
    gatherer_add(exchange->service->gatherer, &kept->gathered);
    return ERRAND_OK;
}

/* A copy of `request` for each line of its payload that is not blank. */
static errand_status split_lines(errand *e, errand_request request, GArray *requests) {
    const char *line = request.payload;
    const char *end = line + request.size;
    for (size_t number = 1; line < end; number++) {
        const char *newline = memchr(line, '\n', end - line);
        request.payload = line;
        request.size = (newline ? newline : end) - line;
        if (newline && request.size > 0 && newline[-1] == '\r')
            request.size--;
        line = newline ? newline + 1 : end;
        if (is_blank(request.payload, request.size))
            continue;
        if (requests->len == BATCH_JOBS_MAX)
            return errand_fail(ERRAND_TOO_LARGE, "a batch holds at most %d jobs", BATCH_JOBS_MAX);
        errand_status status = errand_validate_request(e, &request);
        if (status != ERRAND_OK)
            return errand_fail(status, "line %zu: %s", number, errand_last_error());
        g_array_append_val(requests, request);
    }
    return requests->len ? ERRAND_OK : errand_fail(ERRAND_INVALID, "the body has no lines");
}

static errand_status submit_group(errand *e, const char *then, errand_request *requests,
                                  size_t count, errand_id *ids) {
    errand_group *group = NULL;
    errand_status status = errand_group_open(e, then, &group);
    if (status != ERRAND_OK)
        return status;
    for (size_t i = 0; i < count; i++)
        requests[i].group = group;
    status = errand_submit_many(e, requests, count, ids);
    if (status == ERRAND_OK)
        return errand_group_close(e, group);
    g_autofree char *why = g_strdup(errand_last_error());
    errand_group_abandon(e, group);
    return errand_fail(status, "%s", why);
}

/* After a failure the ids still matter: they tell the client which lines not to send again. */
static void answer_batch(struct exchange *exchange, errand_status status, const errand_id *ids,
                         size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, value_text(*ids[i].text ? ids[i].text : NULL));
    json_t *body = json_pack("{s:o}", "ids", list);
    if (status != ERRAND_OK)
        json_object_set_new(body, "error", value_text(errand_last_error()));
    exchange_send_json(exchange, status == ERRAND_OK ? MHD_HTTP_ACCEPTED : http_code_for(status),
                       body);
}

errand_status serve_batch(struct exchange *exchange) {
    errand *e = exchange->service->errand;
    struct submission submission;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(errand_request));
    errand_status status = submission_init(&submission, exchange);
    if (status == ERRAND_OK)
        status = split_lines(e, submission.gathered.request, lines);
    if (status != ERRAND_OK)
        return status;

    errand_request *requests = (errand_request *)lines->data;
    g_autofree errand_id *ids = g_new0(errand_id, lines->len);
    status = submission.then ? submit_group(e, submission.then, requests, lines->len, ids)
                             : errand_submit_many(e, requests, lines->len, ids);
    answer_batch(exchange, status, ids, lines->len);
    return ERRAND_OK;
}
