#include "handlers/protocol.h"

#include "job/id.h"
#include "job/job.h"
#include "text/format.h"

#include <jansson.h>
#include <string.h>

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
    if (job->submitted.tracestate)
        append_text(out, ",\"tracestate\":", job->submitted.tracestate);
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

/* A string's content, or any other value as it is written. So is a string that Jansson refuses,
 * such as one with half a character: the job's work is done by now, and must not be failed for
 * that. */
static GString *text_of(struct json_span value) {
    size_t size = value.end - value.start;
    bool is_string = *value.start == '"';
    json_auto_t *decoded =
        is_string && memchr(value.start, '\\', size)
            ? json_loadb(value.start, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)
            : NULL;
    if (decoded)
        return g_string_new_len(json_string_value(decoded), (gssize)json_string_length(decoded));
    return g_string_new_len(value.start + is_string, (gssize)size - 2 * is_string);
}

static char *error_of(struct json_span value) {
    g_autoptr(GString) text = text_of(value);
    return g_utf8_make_valid(text->str, (gssize)text->len);
}

/* False if it is no number. A JSON value is always followed by a byte that ends one. */
static bool number_of(struct json_span value, double *number) {
    char *end;
    *number = g_ascii_strtod(value.start, &end);
    return end == value.end;
}

static void take_give_up(errand_job *job, struct json_span value) {
    g_autofree char *error = error_of(value);
    errand_job_give_up(job, "%s", error);
}

static void take_retry_after(errand_job *job, struct json_span value) {
    double seconds;
    if (number_of(value, &seconds))
        errand_job_postpone(job, (int64_t)CLAMP(seconds * 1000, 0, (double)DELAY_MAX_MS));
    else
        errand_job_retry(job, "bad reply: retry_after must be a number of seconds");
}

static void take_error(errand_job *job, struct json_span value) {
    g_autofree char *error = error_of(value);
    errand_job_retry(job, "%s", error);
}

static void take_result(errand_job *job, struct json_span value) {
    g_autoptr(GString) result = text_of(value);
    errand_job_done(job, result->str, result->len);
}

/* GLib's decoder skips what it does not know, such as line breaks, so check that nothing else was
 * skipped. Another run would repeat the work and end the same way. */
static void take_result_base64(errand_job *job, struct json_span value) {
    g_autoptr(GString) text = text_of(value);
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(text->str, &size);
    size_t digits = 0;
    for (size_t i = 0; i < text->len; i++)
        digits += !g_ascii_isspace(text->str[i]);
    if (digits == (size + 2) / 3 * 4)
        errand_job_done(job, bytes, size);
    else
        errand_job_give_up(job, "bad reply: result_base64 is not padded base64");
}

static void (*const takers[MEMBER_PROGRESS])(errand_job *, struct json_span) = {
    take_give_up, take_retry_after, take_error, take_result, take_result_base64,
};

static errand_status take_progress(errand_job *job, const struct reply *reply) {
    double percent;
    if (!number_of(reply->members[MEMBER_PROGRESS], &percent) || percent < 0 || percent > 100)
        return errand_fail(ERRAND_INVALID, "progress is a number from 0 to 100");
    struct json_span note = reply->members[MEMBER_NOTE];
    g_autofree char *text = note.start ? error_of(note) : NULL;
    return errand_job_progress(job, (int)percent, text);
}

errand_job *protocol_match(struct pending *pending, struct reply *reply, const char *line,
                           size_t size, bool is_cut) {
    return pending->count > 0 && reply_find(reply, line, size, is_cut)
               ? pending_find(pending, reply->id.text)
               : NULL;
}

errand_status protocol_apply(struct pending *pending, errand_job *job, const struct reply *reply) {
    enum member outcome = 0;
    while (outcome < MEMBER_COUNT && !reply->members[outcome].start)
        outcome++;
    if (outcome == MEMBER_PROGRESS)
        return take_progress(job, reply);
    if (outcome == MEMBER_NOTE)
        return errand_fail(ERRAND_INVALID, "a note goes with progress");

    if (reply->is_cut && outcome >= MEMBER_RESULT)
        job_drop_result(job);
    else if (reply->is_cut && outcome == MEMBER_RETRY_AFTER)
        errand_job_retry(job, "bad reply: it is over the limit of %d bytes", REPLY_LINE_MAX);
    else if (outcome < MEMBER_PROGRESS)
        takers[outcome](job, reply->members[outcome]);
    pending_remove(pending, job);
    return ERRAND_OK;
}
