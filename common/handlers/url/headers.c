#include "handlers/url/headers.h"

#include "job/clock.h"
#include "job/id.h"
#include "job/job.h"
#include "text/json.h"

#include <string.h>

/* Headers are gathered as strings, each with its NUL. */
struct gathering {
    GString *text;
    size_t count;
};

static void end_header(struct gathering *headers) {
    g_string_append_c(headers->text, '\0');
    headers->count++;
}

/* `start` is the name with its colon, and no byte of `value` may be able to end a header. */
static void add(struct gathering *headers, const char *start, const char *value) {
    if (!value)
        return;
    g_string_append(g_string_append(headers->text, start), value);
    end_header(headers);
}

static void add_job(struct gathering *headers, const errand_job *job) {
    char attempt[24];
    id_write_number(attempt, errand_job_attempt(job));
    add(headers, "Errand-Job-Id: ", job->submitted.id.text);
    add(headers, "Errand-Attempt: ", attempt);
    add(headers, "traceparent: ", job->submitted.traceparent);
    add(headers, "tracestate: ", job->submitted.tracestate);
    if (!job->submitted.key)
        return;
    g_string_append_uri_escaped(g_string_append(headers->text, "Errand-Key: "), job->submitted.key,
                                ":/@", false);
    end_header(headers);
}

/* What is nearly JSON is called so too, since an endpoint had better refuse it than see no body. */
static bool is_json(const char *body, size_t size) {
    const char *start = g_str_has_prefix(body, "\xEF\xBB\xBF") ? body + 3 : body;
    return json_scan_text(&(struct json_scanner){start, body + size, .allows_nan = true}) &&
           g_utf8_validate_len(body, size, NULL);
}

/* The same each time these jobs are sent, so that the receiver can tell a repeat. It has no dot,
 * which would run into the rest of what is signed. */
static char *message_id(const struct call *call) {
    if (call->count == 1)
        return g_strdelimit(g_strdup(call->jobs[0]->submitted.id.text), ".", '_');
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < call->count; i++) {
        const char *id = call->jobs[i]->submitted.id.text;
        g_checksum_update(checksum, (const guchar *)id, (gssize)strlen(id) + 1);
    }
    return g_strdup_printf("batch-%.32s", g_checksum_get_string(checksum));
}

/* As Standard Webhooks has it: an HMAC of "id.timestamp.body". */
static void add_signature(struct gathering *headers, GBytes *key, const struct call *call,
                          const char *body, size_t size) {
    char timestamp[24];
    id_write_number(timestamp, clock_wall_ms() / 1000);
    g_autofree char *id = message_id(call);
    g_autofree char *start = g_strconcat(id, ".", timestamp, ".", NULL);
    g_autoptr(GHmac) hmac =
        g_hmac_new(G_CHECKSUM_SHA256, g_bytes_get_data(key, NULL), g_bytes_get_size(key));
    g_hmac_update(hmac, (const guchar *)start, -1);
    g_hmac_update(hmac, (const guchar *)body, (gssize)size);
    guint8 digest[32];
    g_hmac_get_digest(hmac, digest, &(gsize){sizeof digest});
    g_autofree char *signature = g_base64_encode(digest, sizeof digest);
    add(headers, "webhook-id: ", id);
    add(headers, "webhook-timestamp: ", timestamp);
    add(headers, "webhook-signature: v1,", signature);
}

static struct curl_slist *link_up(const struct gathering *headers) {
    struct curl_slist *list = g_malloc(headers->count * sizeof *list + headers->text->len);
    char *text = memcpy(list + headers->count, headers->text->str, headers->text->len);
    for (size_t i = 0; i < headers->count; i++, text += strlen(text) + 1)
        list[i] = (struct curl_slist){text, i + 1 < headers->count ? &list[i + 1] : NULL};
    return list;
}

struct curl_slist *headers_create(const struct handler_settings *handler, const struct call *call,
                                  const char *body, size_t size) {
    g_autoptr(GString) text = g_string_sized_new(250);
    struct gathering headers = {.text = text};
    bool has_type = false;
    for (char **header = handler->headers; header && *header; header++) {
        add(&headers, "", *header);
        has_type |= g_ascii_strncasecmp(*header, "Content-Type:", strlen("Content-Type:")) == 0;
    }
    bool is_batch = handler->batch > 1;
    if (!has_type)
        add(&headers, "Content-Type: ",
            is_batch || is_json(body, size) ? "application/json" : "application/octet-stream");
    /* This takes out libcurl's own, which it adds for a body over 1 MiB and which costs a round
     * trip. */
    if (size > ERRAND_PAYLOAD_MAX)
        add(&headers, "Expect:", "");
    add(&headers, "Errand-Queue: ", handler->queue);
    if (!is_batch)
        add_job(&headers, call->jobs[0]);
    if (handler->signing_key)
        add_signature(&headers, handler->signing_key, call, body, size);
    return link_up(&headers);
}
