/* The calls that a handler makes on its job. */
#include "job/error.h"
#include "job/job.h"

#include <sched.h>
#include <string.h>

const char *errand_job_payload(const errand_job *job) {
    return job->submitted.payload;
}

size_t errand_job_size(const errand_job *job) {
    return job->submitted.size;
}

const char *errand_job_id(const errand_job *job) {
    return job->submitted.id.text;
}

const char *errand_job_queue(const errand_job *job) {
    return job->handler->queue;
}

const char *errand_job_handler(const errand_job *job) {
    return job->handler->name;
}

const char *errand_job_key(const errand_job *job) {
    return job->submitted.key;
}

const char *errand_job_traceparent(const errand_job *job) {
    return job->submitted.traceparent;
}

const char *errand_job_tracestate(const errand_job *job) {
    return job->submitted.tracestate;
}

int errand_job_attempt(const errand_job *job) {
    return job->attempts_spent + 1;
}

static errand_outcome conclude(errand_job *job, errand_outcome outcome, char *output, size_t size) {
    g_free(job->attempt.output);
    job->attempt.output = output;
    job->attempt.output_size = size;
    job->attempt.concluded = true;
    job->attempt.result_is_dropped = job->attempt.postponed = false;
    job->attempt.postponed_ms = 0;
    return job->attempt.outcome = outcome;
}

ERRAND_PRINTF(3, 0)
static errand_outcome fail(errand_job *job, errand_outcome outcome, const char *format,
                           va_list arguments) {
    g_autofree char *whole = g_strdup_vprintf(format, arguments);
    char *error = error_shorten(whole, strlen(whole), ERRAND_ERROR_MAX);
    return conclude(job, outcome, error, strlen(error));
}

void job_drop_result(errand_job *job) {
    conclude(job, ERRAND_DONE, NULL, 0);
    job->attempt.result_is_dropped = true;
}

errand_outcome errand_job_done(errand_job *job, const void *result, size_t size) {
    if (size > ERRAND_RESULT_MAX) {
        job_drop_result(job);
        return ERRAND_DONE;
    }
    char *copy = NULL;
    if (size > 0) {
        copy = memcpy(g_malloc(size + 1), result, size);
        copy[size] = '\0';
    }
    return conclude(job, ERRAND_DONE, copy, size);
}

errand_outcome errand_job_retry(errand_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(job, ERRAND_RETRY, format, arguments);
    va_end(arguments);
    return ERRAND_RETRY;
}

errand_outcome errand_job_give_up(errand_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(job, ERRAND_GIVE_UP, format, arguments);
    va_end(arguments);
    return ERRAND_GIVE_UP;
}

errand_outcome errand_job_postpone(errand_job *job, int64_t delay_ms) {
    conclude(job, ERRAND_RETRY, NULL, 0);
    job->attempt.postponed = true;
    job->attempt.postponed_ms = CLAMP(delay_ms, 0, DELAY_MAX_MS);
    return ERRAND_RETRY;
}

bool errand_job_should_stop(const errand_job *job) {
    if (job->attempt.stop == STOP_NONE)
        return false;
    ((errand_job *)job)->attempt.handler_knows_of_stop = true;
    return true;
}

/* Only a stop ever contends, and an interrupt does not block. */
static void lock_interrupt(errand_job *job) {
    while (atomic_exchange_explicit(&job->attempt.interrupt_is_locked, true, memory_order_acquire))
        sched_yield();
}

static void unlock_interrupt(errand_job *job) {
    atomic_store_explicit(&job->attempt.interrupt_is_locked, false, memory_order_release);
}

void errand_job_on_stop(errand_job *job, void (*interrupt)(void *context), void *context) {
    lock_interrupt(job);
    job->attempt.interrupt = interrupt;
    job->attempt.interrupt_context = context;
    if (interrupt && errand_job_should_stop(job))
        interrupt(context);
    unlock_interrupt(job);
}

void job_stop(errand_job *job, enum stop_reason reason) {
    lock_interrupt(job);
    if (job->attempt.stop == STOP_NONE) {
        job->attempt.stop = reason;
        if (job->attempt.interrupt && errand_job_should_stop(job))
            job->attempt.interrupt(job->attempt.interrupt_context);
    }
    unlock_interrupt(job);
}
