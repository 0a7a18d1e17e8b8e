/* Submitting one job. */
#include "cli/jobs.h"
#include "http/gatherer.h"
#include "http/routes.h"
#include "http/submission.h"
#include "http/wait.h"
#include "text/parse.h"
#include "text/trace.h"

struct submission {
    struct gathered gathered; /* first */
    struct exchange *exchange;
    struct wait_options wait;
    bool absorbed;
};

errand_status submission_set(errand_request *request, const char *name, const char *value) {
    if (g_str_equal(name, "key"))
        request->key = value;
    else if (!g_str_equal(name, "awaited"))
        return request_set(request, name, value);
    else if (parse_boolean(value, &request->awaited) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "awaited: %s", errand_last_error());
    return ERRAND_OK;
}

/* W3C Trace Context has a receiver ignore a traceparent that is invalid or that comes twice, and
 * join the tracestate headers. */
errand_request submission_request(struct exchange *exchange) {
    errand_request request = {.queue = exchange->name};
    char *parent = exchange->traceparent = exchange_header_list(exchange, "traceparent");
    if (parent && !traceparent_fault(parent) &&
        g_str_equal(parent, exchange_header(exchange, "traceparent"))) {
        request.traceparent = parent;
        request.tracestate = exchange->tracestate = exchange_header_list(exchange, "tracestate");
    }
    return request;
}

static errand_status set_option(void *target, const char *name, const char *value) {
    struct submission *submission = target;
    if (g_str_equal(name, "wait") || g_str_equal(name, "handler"))
        return wait_set(&submission->wait, name, value);
    if (!g_str_equal(name, "unique"))
        return submission_set(&submission->gathered.request, name, value);
    submission->gathered.request.unique = value;
    return ERRAND_OK;
}

static errand_status submission_init(struct submission *submission, struct exchange *exchange) {
    *submission =
        (struct submission){.exchange = exchange, .gathered.request = submission_request(exchange)};
    errand_request *request = &submission->gathered.request;
    request->payload = exchange->body->str;
    request->size = exchange->body->len;
    errand_status status = exchange_parameters(exchange, set_option, submission);
    if (status == ERRAND_OK && submission->wait.handler && !submission->wait.ms)
        return errand_fail(ERRAND_INVALID, "handler says whose result to wait for; add wait");
    request->awaited |= submission->wait.ms > 0;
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
