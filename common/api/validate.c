#include "api/validate.h"

#include "job/feature.h"
#include "job/names.h"
#include "text/trace.h"

#include <string.h>

static errand_status check_key(const char *what, const char *key) {
    if (key && !*key)
        return errand_fail(ERRAND_INVALID, "the %s is empty", what);
    if (key && strnlen(key, ERRAND_KEY_MAX + 1) > ERRAND_KEY_MAX)
        return errand_fail(ERRAND_TOO_LARGE, "the %s is over the limit of %d bytes", what,
                           ERRAND_KEY_MAX);
    return ERRAND_OK;
}

static errand_status check_traceparent(const char *traceparent) {
    const char *fault = traceparent_fault(traceparent);
    return fault ? errand_fail(ERRAND_INVALID, "the traceparent %s", fault) : ERRAND_OK;
}

static errand_status check_time(const struct backend *backend, const errand_request *request) {
    if (request->delay_ms && request->at_ms)
        return errand_fail(ERRAND_INVALID, "a job has a delay or a time, not both");
    if (request->delay_ms < 0 || request->at_ms < 0)
        return errand_fail(ERRAND_INVALID, "a job's delay or time cannot be negative");
    if (request->delay_ms > DELAY_MAX_MS ||
        request->at_ms - DELAY_MAX_MS > backend->settings->now_ms())
        return errand_fail(ERRAND_TOO_LARGE, "a job can wait for up to a hundred years");
    return request->key ? feature_require(backend, FEATURE_KEYED_DELAY, "a delay with a key")
                        : ERRAND_OK;
}

static errand_status check_options(const struct backend *backend, const errand_request *request) {
    errand_status status = check_key("key", request->key);
    if (!status && request->unique && !(status = check_key("unique key", request->unique)))
        status = feature_require(backend, FEATURE_UNIQUE, "a unique job");
    if (!status && request->priority)
        status = feature_require(backend, FEATURE_PRIORITY, "priority");
    if (!status && (request->delay_ms || request->at_ms))
        status = check_time(backend, request);
    if (!status && request->traceparent)
        status = check_traceparent(request->traceparent);
    if (!status && request->awaited)
        status = feature_require(backend, FEATURE_AWAIT, "waiting for a job");
    return status;
}

static errand_status check_payload(const errand_request *request) {
    if (!request->payload && request->size > 0)
        return errand_fail(ERRAND_INVALID, "the payload is NULL, with a size of %zu",
                           request->size);
    if (request->size > ERRAND_PAYLOAD_MAX)
        return errand_fail(ERRAND_TOO_LARGE, "the payload is over the limit of %d bytes",
                           ERRAND_PAYLOAD_MAX);
    return ERRAND_OK;
}

errand_status validate_reserved(void *const reserved[], size_t count, const char *what) {
    for (size_t i = 0; i < count; i++)
        if (reserved[i])
            return errand_fail(ERRAND_INVALID,
                               "the %s was not zeroed, or has an option from a newer errand", what);
    return ERRAND_OK;
}

errand_status validate_requests(const struct backend *backend, const errand_request *requests,
                                size_t count) {
    if (!requests && count > 0)
        return errand_fail(ERRAND_INVALID, "the request is NULL");
    errand_status status = ERRAND_OK;
    for (size_t i = 0; i < count && !status; i++) {
        if (i == 0 || requests[i].queue != requests[i - 1].queue)
            status = name_check("queue", requests[i].queue);
        if (!status)
            status = validate_reserved(requests[i].reserved, G_N_ELEMENTS(requests[i].reserved),
                                       "request");
        if (!status && !(status = check_payload(&requests[i])))
            status = check_options(backend, &requests[i]);
        if (status && count > 1)
            errand_fail(status, "job %zu of %zu: %s", i + 1, count, errand_last_error());
    }
    return status;
}
