#include "job/job.h"

#include <string.h>

static const char *append_text(char **end, const void *text, size_t size) {
    char *start = *end;
    if (size > 0)
        memcpy(start, text, size);
    start[size] = '\0';
    *end += size + 1;
    return start;
}

errand_job *job_create(struct backend *backend, const struct handler_settings *handler,
                       const void *payload, size_t size, const char *key, const char *traceparent) {
    size_t key_size = key ? strlen(key) : 0;
    size_t trace_size = traceparent ? strlen(traceparent) : 0;
    errand_job *job = g_malloc(sizeof *job + size + key_size + trace_size + 3);
    *job = (errand_job){.backend = backend, .handler = handler, .size = size};
    char *end = (char *)(job + 1);
    job->payload = append_text(&end, payload, size);
    if (key)
        job->key = append_text(&end, key, key_size);
    if (traceparent)
        job->traceparent = append_text(&end, traceparent, trace_size);
    return job;
}

void job_destroy(errand_job *job) {
    if (!job || job->abandoned)
        return;
    g_free(job->output);
    g_free(job);
}

void job_rearm(errand_job *job) {
    if (job->abandoned)
        return;
    job->attempts = job->verdict.attempts;
    if (job->verdict.kind == VERDICT_RETRY)
        job->due_ms = job->verdict.due_ms;
    job->stop = STOP_NONE;
    job->withdrawn = false;
    job->started = false;
    job->handler_knows_of_stop = false;
    job->interrupt = NULL;
    job->ran = job->concluded = job->postponed = false;
    job->postponed_ms = 0;
    job->outcome = ERRAND_DONE;
    g_clear_pointer(&job->output, g_free);
    job->output_size = 0;
}

bool verdict_is_final(const struct verdict *verdict) {
    return verdict->kind != VERDICT_RELEASE && verdict->kind != VERDICT_RETRY;
}

errand_state verdict_state(const struct verdict *verdict) {
    static const errand_state states[] = {
        [VERDICT_RELEASE] = ERRAND_STATE_READY,       [VERDICT_DONE] = ERRAND_STATE_DONE,
        [VERDICT_RETRY] = ERRAND_STATE_DELAYED,       [VERDICT_DEAD] = ERRAND_STATE_DEAD,
        [VERDICT_CANCELLED] = ERRAND_STATE_CANCELLED,
    };
    return states[verdict->kind];
}

int64_t request_due_ms(const errand_request *request, int64_t now_ms) {
    /* now_ms is rounded down, so one more keeps the job from being early. */
    if (request->delay_ms > 0)
        return now_ms + request->delay_ms + 1;
    return request->at_ms > now_ms ? request->at_ms : 0;
}
