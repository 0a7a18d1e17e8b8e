#include "http/wait.h"

#include "cli/jobs.h"
#include "http/routes.h"
#include "operations/query.h"
#include "text/parse.h"

#include <errand/scheduler.h>

enum { DEFAULT_WAIT_MS = 30000 };

struct wait {
    struct exchange *exchange;
    errand_id id;
    json_t *receipt;
    errand_future *outcome;
    errand_future *timer;
};

errand_status wait_set(void *target, const char *name, const char *value) {
    struct wait_options *options = target;
    if (g_str_equal(name, "handler")) {
        options->handler = value;
        return ERRAND_OK;
    }
    if (parse_duration(value, &options->ms) != ERRAND_OK || options->ms == 0 ||
        options->ms > WAIT_MS_MAX)
        return errand_fail(ERRAND_INVALID, "wait must be a duration from 1ms to %dm",
                           WAIT_MS_MAX / 60000);
    return ERRAND_OK;
}

errand_status wait_reserve(struct service *service) {
    if (++service->waits <= WAITS_MAX)
        return ERRAND_OK;
    wait_release(service);
    return errand_fail(ERRAND_REJECTED, "%d requests are waiting already", WAITS_MAX);
}

void wait_release(struct service *service) {
    service->waits--;
}

static void answer(const struct wait *wait, errand_status status, const errand_result *result) {
    const char *state = outcome_name(status);
    bool failed = !state && status != ERRAND_TIMED_OUT && status != ERRAND_CLOSED;
    if (failed && !wait->receipt) {
        exchange_fail(wait->exchange, status);
        return;
    }
    json_t *body =
        wait->receipt ? wait->receipt : json_pack("{s:o}", "id", value_text(wait->id.text));
    if (failed)
        json_object_set_new(body, "wait_error", value_text(errand_last_error()));
    if (state) {
        json_object_set_new(body, "state", value_text(state));
        bool has_error = status == ERRAND_FAILED || status == ERRAND_TOO_LARGE;
        json_object_set_new(body, "error", value_text(has_error ? errand_last_error() : NULL));
        if (status == ERRAND_TOO_LARGE)
            json_object_set_new(body, "result_dropped", json_true());
        value_set_bytes(body, "result", result ? result->data : NULL, result ? result->size : 0, 0);
    }
    exchange_send_json(wait->exchange, state ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED, body);
}

static void finish(struct wait *wait, errand_status status, const errand_result *result) {
    wait_release(wait->exchange->service);
    answer(wait, status, result);
    if (wait->timer)
        errand_future_cancel(wait->timer);
    errand_future_unref(wait->timer);
    errand_future_unref(wait->outcome);
    g_free(wait);
}

static void on_outcome(errand_future *outcome, void *wait) {
    void *result = NULL;
    errand_status status = errand_future_wait(outcome, 0, &result);
    finish(wait, status, result);
}

static void drop_timer(void *outcome) {
    errand_future_unref(outcome);
}

static errand_status time_out(void *outcome, G_GNUC_UNUSED void **value) {
    errand_future_fail(outcome, ERRAND_TIMED_OUT, "the job has not finished");
    drop_timer(outcome);
    return ERRAND_OK;
}

static errand_status start_timer(struct wait *wait, int64_t ms) {
    errand_task task = {time_out, errand_future_ref(wait->outcome), drop_timer};
    errand_status status =
        errand_executor_schedule_after(wait->exchange->service->timers, task, ms, &wait->timer);
    if (status != ERRAND_OK)
        drop_timer(wait->outcome);
    return status;
}

void wait_for(struct exchange *exchange, const errand_id *id, struct wait_options options,
              json_t *receipt) {
    struct wait *wait = g_new(struct wait, 1);
    *wait = (struct wait){.exchange = exchange, .id = *id, .receipt = receipt};
    errand_status status =
        errand_watch(exchange->service->errand, options.handler, id, 1, &wait->outcome);
    if (status == ERRAND_OK)
        status = start_timer(wait, options.ms);
    if (status == ERRAND_OK)
        status = errand_future_on_done(wait->outcome, on_outcome, wait);
    if (status != ERRAND_OK)
        finish(wait, status, NULL);
}

errand_status serve_result(struct exchange *exchange) {
    struct wait_options options = {.ms = DEFAULT_WAIT_MS};
    errand_id id;
    errand_status status = exchange_parameters(exchange, wait_set, &options);
    if (status == ERRAND_OK)
        status = parse_id(exchange->name, &id);
    if (status == ERRAND_OK)
        status = wait_reserve(exchange->service);
    if (status == ERRAND_OK)
        wait_for(exchange, &id, options, NULL);
    return status;
}
