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

static size_t room_for(const char *text) {
    return text ? strlen(text) + 1 : 0;
}

errand_job *job_create(size_t wrapper_size, const struct handler_settings *handler,
                       const struct submitted *submitted) {
    const char *texts[] = {submitted->key, submitted->traceparent, submitted->tracestate};
    size_t sizes[] = {room_for(texts[0]), room_for(texts[1]), room_for(texts[2])};
    errand_job *job = g_malloc(wrapper_size + submitted->size + 1 + sizes[0] + sizes[1] + sizes[2]);
    *job = (errand_job){.handler = handler, .submitted = *submitted};
    memset(job + 1, 0, wrapper_size - sizeof *job);

    struct submitted *copy = &job->submitted;
    const char **copies[] = {&copy->key, &copy->traceparent, &copy->tracestate};
    char *end = (char *)job + wrapper_size;
    copy->payload = append_text(&end, submitted->payload, submitted->size);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i])
            *copies[i] = append_text(&end, texts[i], sizes[i] - 1);
    return job;
}

void job_destroy(errand_job *job) {
    if (!job || job->attempt.abandoned)
        return;
    g_free(job->attempt.output);
    g_free(job);
}

void job_rearm(errand_job *job) {
    if (job->attempt.abandoned)
        return;
    job->attempts_spent = job->attempt.verdict.attempts;
    if (job->attempt.verdict.kind == VERDICT_RETRY)
        job->due_ms = job->attempt.verdict.due_ms;
    g_free(job->attempt.output);
    job->attempt = (struct attempt){0};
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
