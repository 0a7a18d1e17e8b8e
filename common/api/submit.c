/* Submitting jobs and waiting for them. */
#include "api/handle.h"
#include "api/outbox.h"
#include "api/validate.h"
#include "job/feature.h"
#include "job/names.h"
#include "text/trace.h"

#include <string.h>

errand_status errand_validate_request(errand *e, const errand_request *request) {
    errand_status status = handle_check(e);
    return status ? status : validate_requests(e->backend, request, 1);
}

/* A copy of a submission's requests, made only if a trace context has to be rewritten. */
struct rewritten {
    errand_request *requests;
    GStringChunk *strings;
};

static const char *keep(struct rewritten *copy, const char *text) {
    return text ? g_string_chunk_insert_const(copy->strings, text) : NULL;
}

static struct rewritten normalize_traces(const errand_request *requests, size_t count) {
    struct rewritten copy = {0};
    for (size_t i = 0; i < count; i++) {
        const char *parent = requests[i].traceparent, *state = requests[i].tracestate;
        if (!parent && !state)
            continue;
        struct trace_room room;
        trace_normalize(&parent, &state, &room);
        if (parent == requests[i].traceparent && state == requests[i].tracestate)
            continue;
        if (!copy.requests)
            copy = (struct rewritten){g_memdup2(requests, count * sizeof *requests),
                                      g_string_chunk_new(sizeof room)};
        copy.requests[i].traceparent = keep(&copy, parent);
        copy.requests[i].tracestate = keep(&copy, state);
    }
    return copy;
}

static errand_status put(errand *e, struct submission submission) {
    struct rewritten copy = normalize_traces(submission.requests, submission.count);
    if (copy.requests)
        submission.requests = copy.requests;
    errand_status status =
        e->outbox ? outbox_put(e->outbox, &submission) : engine_submit(e->engine, &submission);
    if (copy.requests) {
        g_free(copy.requests);
        g_string_chunk_free(copy.strings);
    }
    return status;
}

static errand_status submit(errand *e, struct submission submission) {
    if (submission.ids)
        memset(submission.ids, 0, submission.count * sizeof *submission.ids);
    errand_status status = handle_check(e);
    if (!status)
        status = validate_requests(e->backend, submission.requests, submission.count);
    /* There is no other process to run the jobs, or to make room for more. */
    if (!status && !backend_has(e->backend, FEATURE_BACKLOG))
        status = errand_start(e);
    if (status || !submission.requests || submission.count == 0)
        return status;

    for (size_t i = 0; i < submission.count; i++)
        if (submission.requests[i].absorbed)
            *submission.requests[i].absorbed = false;
    g_autofree errand_id *unwanted = submission.ids ? NULL : g_new0(errand_id, submission.count);
    if (unwanted)
        submission.ids = unwanted;
    return put(e, submission);
}

errand_status errand_submit_many(errand *e, const errand_request *requests, size_t count,
                                 errand_id *ids) {
    return submit(e, (struct submission){.requests = requests, .count = count, .ids = ids});
}

errand_status errand_submit(errand *e, const errand_request *request, errand_id *id) {
    errand_id given;
    errand_status status = errand_submit_many(e, request, 1, &given);
    if (!status && id)
        *id = given;
    return status;
}

errand_status errand_submit_in_transaction(errand *e, struct sqlite3 *db,
                                           const errand_request *requests, size_t count,
                                           errand_id *ids) {
    errand_status status = handle_check(e);
    if (status ||
        (status = feature_require(e->backend, FEATURE_TRANSACTION, "a submit in a transaction")))
        return status;
    if (!db)
        return errand_fail(ERRAND_INVALID, "the connection is NULL");
    return submit(e, (struct submission){requests, count, ids, .transaction = db});
}

errand_status errand_watch(errand *e, const char *handler, const errand_id *ids, size_t count,
                           errand_future **futures) {
    errand_status status = handle_check(e);
    if (status || (handler && (status = name_check("handler", handler))))
        return status;
    if (count > 0 && (!ids || !futures))
        return errand_fail(ERRAND_INVALID, "errand_watch() needs ids, and room for their futures");

    g_autofree errand_future **made = g_new0(errand_future *, count);
    for (size_t i = 0; i < count && !status; i++)
        status = errand_future_create(&made[i]);
    if (!status && count > 0)
        status = e->backend->ops->watch(e->backend, handler, ids, count, made);
    for (size_t i = 0; i < count; i++) {
        if (status)
            errand_future_unref(made[i]);
        else
            futures[i] = made[i];
    }
    return status;
}

errand_status errand_call(errand *e, const errand_request *request, errand_future **future) {
    if (!request || !future)
        return errand_submit(e, request, NULL);
    errand_request awaited = *request;
    awaited.awaited = true;
    errand_id id;
    errand_status status = errand_submit(e, &awaited, &id);
    return status ? status : errand_watch(e, NULL, &id, 1, future);
}
