#include "handlers/protocol.h"

#include "job/id.h"
#include "job/job.h"
#include "text/format.h"

#include <jansson.h>
#include <string.h>

enum {
    STRUCTURE_MAX = 32 /* brackets and commas in a reply */
};

static void append_text(GString *out, const char *name, const char *text) {
    g_string_append(out, name);
    format_json_string(out, text, -1);
}

void protocol_append_job(GString *out, const errand_job *job) {
    append_text(out, "{\"id\":", errand_job_id(job));
    append_text(out, ",\"queue\":", errand_job_queue(job));
    char attempt[24];
    id_write_number(attempt, errand_job_attempt(job));
    g_string_append(g_string_append(out, ",\"attempt\":"), attempt);
    if (job->submitted.key)
        format_json_bytes(out, "key", job->submitted.key, strlen(job->submitted.key));
    if (job->submitted.traceparent)
        append_text(out, ",\"traceparent\":", job->submitted.traceparent);
    format_json_bytes(out, "payload", job->submitted.payload, job->submitted.size);
    g_string_append_c(out, '}');
}

void protocol_append_batch(GString *out, errand_job *const *jobs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_string_append_c(out, i == 0 ? '[' : ',');
        protocol_append_job(out, jobs[i]);
    }
    g_string_append_c(out, ']');
}

/* Jansson would build whatever tree it is given, at many times the size of its text. */
static bool is_small_tree(const char *line, size_t size) {
    int marks = 0;
    bool quoted = false;
    for (size_t i = 0; i < size && marks <= STRUCTURE_MAX; i++) {
        if (line[i] == '\\')
            i++;
        else if (line[i] == '"')
            quoted = !quoted;
        else if (!quoted && (line[i] == '[' || line[i] == '{' || line[i] == ','))
            marks++;
    }
    return marks <= STRUCTURE_MAX;
}

static errand_status take_result(errand_job *job, const json_t *value) {
    errand_job_done(job, json_string_value(value), json_string_length(value));
    return ERRAND_OK;
}

static errand_status take_result_base64(errand_job *job, const json_t *value) {
    /* GLib's decoder skips what it does not know, so check that the bytes encode back. */
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(json_string_value(value), &size);
    g_autofree char *again = g_base64_encode(bytes, size);
    if (strcmp(again, json_string_value(value)) != 0)
        return errand_fail(ERRAND_INVALID, "result_base64 is not padded, unbroken base64");
    errand_job_done(job, bytes, size);
    return ERRAND_OK;
}

static errand_status take_error(errand_job *job, const json_t *value) {
    errand_job_retry(job, "%s", json_string_value(value));
    return ERRAND_OK;
}

static errand_status take_give_up(errand_job *job, const json_t *value) {
    errand_job_give_up(job, "%s", json_string_value(value));
    return ERRAND_OK;
}

static errand_status take_retry_after(errand_job *job, const json_t *value) {
    double delay_ms = json_number_value(value) * 1000;
    errand_job_postpone(job, (int64_t)CLAMP(delay_ms, 0, (double)DELAY_MAX_MS));
    return ERRAND_OK;
}

static const struct outcome {
    const char *name;
    bool is_number;
    errand_status (*take)(errand_job *job, const json_t *value);
} outcomes[] = {
    {"result", false, take_result},
    {"result_base64", false, take_result_base64},
    {"error", false, take_error},
    {"give_up", false, take_give_up},
    {"retry_after", true, take_retry_after},
};

static errand_status take_outcome(errand_job *job, const json_t *reply) {
    if (json_object_size(reply) == 1)
        return ERRAND_OK;
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes) && json_object_size(reply) == 2; i++) {
        const struct outcome *outcome = &outcomes[i];
        const json_t *value = json_object_get(reply, outcome->name);
        if (!value)
            continue;
        if (outcome->is_number ? json_is_number(value) : json_is_string(value))
            return outcome->take(job, value);
        return errand_fail(ERRAND_INVALID, "%s must be a %s", outcome->name,
                           outcome->is_number ? "number of seconds" : "string");
    }
    return errand_fail(ERRAND_INVALID, "beside id, a reply has at most one of result, "
                                       "result_base64, error, give_up, retry_after and progress");
}

static errand_status take_progress(errand_job *job, json_t *reply) {
    const char *id, *note = NULL;
    double percent;
    if (json_unpack(reply, "{s:s, s:F, s?s !}", "id", &id, "progress", &percent, "note", &note) ||
        percent < 0 || percent > 100)
        return errand_fail(ERRAND_INVALID, "progress is 0 to 100, with at most a note beside it");
    /* A store that is busy is no reason to fail the job. A mode without progress is. */
    errand_status status = errand_job_progress(job, (int)percent, note);
    return status == ERRAND_UNSUPPORTED ? status : ERRAND_OK;
}

static errand_status take_object(struct pending *pending, json_t *reply) {
    const char *id = json_string_value(json_object_get(reply, "id"));
    errand_job *job = id ? pending_find(pending, id) : NULL;
    if (!job)
        return errand_fail(ERRAND_INVALID, "it has no id of a job that awaits an outcome");
    if (json_object_get(reply, "progress"))
        return take_progress(job, reply);
    errand_status status = take_outcome(job, reply);
    if (!status)
        pending_remove(pending, job);
    return status;
}

static errand_status take_line(struct pending *pending, const char *line, size_t size) {
    if (!is_small_tree(line, size))
        return errand_fail(ERRAND_INVALID, "it must be a flat object, with any result as a string");
    json_auto_t *reply = json_loadb(line, size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    if (!reply)
        return errand_fail(ERRAND_INVALID, "it is not a JSON object");
    return take_object(pending, reply);
}

errand_status protocol_take_reply(struct pending *pending, const char *line, size_t size) {
    if (size == 0 || (size == 1 && *line == '\r'))
        return ERRAND_OK;
    errand_status status = take_line(pending, line, size);
    if (!status)
        return ERRAND_OK;
    return errand_fail(status, "bad reply: %s", errand_last_error());
}
