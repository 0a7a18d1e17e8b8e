/* A handler that POSTs each job, or each batch, to a URL. */
#include "handlers/connection.h"
#include "handlers/kinds.h"
#include "handlers/protocol.h"
#include "handlers/spares.h"
#include "job/job.h"
#include "text/format.h"

#include <string.h>

enum {
    QUOTED_MAX = 200, /* characters of a failure's body */
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_TOO_MANY_REQUESTS = 429,
};

struct url {
    const struct handler_settings *handler;
    struct spares connections;
    char *path;
    bool has_secret; /* a user, a password or a query */
};

/* The value is percent-encoded, so no byte of it can end the header. */
static void add_header(struct curl_slist **headers, const char *name, const char *value) {
    if (!value)
        return;
    g_autoptr(GString) header = g_string_new(name);
    g_string_append(header, ": ");
    g_string_append_uri_escaped(header, value, ":/@", false);
    *headers = curl_slist_append(*headers, header->str);
}

static struct curl_slist *headers_create(const errand_job *job, bool batched) {
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:"); /* saves a round trip */
    add_header(&headers, "Content-Type", batched ? "application/json" : "application/octet-stream");
    add_header(&headers, "Errand-Queue", errand_job_queue(job));
    if (batched)
        return headers;
    char attempt[16];
    g_snprintf(attempt, sizeof attempt, "%d", errand_job_attempt(job));
    add_header(&headers, "Errand-Job-Id", errand_job_id(job));
    add_header(&headers, "Errand-Attempt", attempt);
    add_header(&headers, "Errand-Key", errand_job_key(job));
    add_header(&headers, "traceparent", errand_job_traceparent(job));
    return headers;
}

static char *post(const struct url *url, struct connection *connection, errand_job *const *jobs,
                  size_t count) {
    bool batched = url->handler->batch > 1;
    struct curl_slist *headers = headers_create(jobs[0], batched);
    char *failure;
    if (batched) {
        g_autoptr(GString) body = g_string_new(NULL);
        protocol_append_batch(body, jobs, count);
        failure = connection_post(connection, headers, body->str, body->len);
    } else {
        failure = connection_post(connection, headers, jobs[0]->submitted.payload,
                                  jobs[0]->submitted.size);
    }
    curl_slist_free_all(headers);
    return failure;
}

/* Servers often echo the request in an error page, and any part of a URL may be a secret. */
static char *describe_status(const struct url *url, const struct connection *connection) {
    size_t enough = QUOTED_MAX * sizeof(gunichar) + strlen(url->path);
    g_autoptr(GString) body = g_string_new(NULL);
    if (!url->has_secret)
        g_string_append_len(body, connection->body->str, MIN(connection->body->len, enough));
    g_auto(GStrv) segments = g_strsplit(url->path, "/", -1);
    for (char **segment = segments; *segment; segment++)
        if (strlen(*segment) > strlen("..."))
            g_string_replace(body, *segment, "...", 0);
    g_autofree char *quoted = format_safe(g_strstrip(body->str), -1, QUOTED_MAX);
    return g_strdup_printf("HTTP %ld%s%s", connection->status, *quoted ? ": " : "", quoted);
}

static void fail_by_status(errand_job *job, const struct connection *connection,
                           const char *error) {
    long status = connection->status;
    if (status == HTTP_TOO_MANY_REQUESTS && connection->retry_after_ms > 0) {
        errand_job_postpone(job, connection->retry_after_ms);
    } else if (status == HTTP_TOO_MANY_REQUESTS || status == HTTP_REQUEST_TIMEOUT ||
               status / 100 == 5) {
        errand_job_retry(job, "%s", error);
        job->attempt.postponed_ms = connection->retry_after_ms;
    } else {
        errand_job_give_up(job, "%s", error);
    }
}

static void take_replies(struct pending *pending, const struct connection *connection) {
    const char *line = connection->body->str, *end = line + connection->body->len;
    errand_status status = ERRAND_OK;
    if (connection->body->len > connection->body_limit)
        status = errand_fail(ERRAND_TOO_LARGE, "the response is over the limit of %zu bytes",
                             connection->body_limit);
    while (!status && line < end) {
        const char *newline = memchr(line, '\n', end - line);
        size_t size = (newline ? newline : end) - line;
        status = protocol_take_reply(pending, line, size);
        line += size + 1;
    }
    if (status)
        pending_retry(pending, errand_last_error());
}

static void conclude(const struct url *url, const struct connection *connection,
                     struct pending *pending) {
    if (connection->status / 100 != 2) {
        g_autofree char *error = describe_status(url, connection);
        for (size_t i = 0; i < pending->count; i++)
            fail_by_status(pending->jobs[i], connection, error);
    } else if (url->handler->batch > 1) {
        take_replies(pending, connection);
    } else {
        errand_job_done(pending->jobs[0], connection->body->str, connection->body->len);
    }
}

static void call(struct url *url, errand_job *const *jobs, struct pending *pending) {
    struct connection *connection = spares_take(&url->connections);
    if (!connection)
        connection = connection_create(
            url->handler->url, url->handler->batch > 1 ? REPLY_LINE_MAX : ERRAND_RESULT_MAX);
    if (!connection) {
        pending_retry(pending, "libcurl could not make a connection");
        return;
    }
    pending_on_stop(pending, connection_abort, connection);
    g_autofree char *failure = post(url, connection, jobs, pending->count);
    pending_on_stop(pending, NULL, NULL);
    if (failure)
        pending_retry(pending, failure);
    else
        conclude(url, connection, pending);

    if (connection->aborted)
        connection_destroy(connection);
    else
        spares_put(&url->connections, connection);
}

static void run(errand_job *const *jobs, size_t count, void *state) {
    struct pending pending;
    pending_init(&pending, jobs, count);
    call(state, jobs, &pending);
    pending_finish(&pending);
}

static void destroy(void *state) {
    struct url *url = state;
    spares_finish(&url->connections, connection_destroy);
    curl_free(url->path);
    g_free(url);
    curl_global_cleanup();
}

static bool has_part(CURLU *parsed, CURLUPart part, const char *value) {
    char *text = NULL;
    bool has = !curl_url_get(parsed, part, &text, 0) && (!value || strcmp(text, value) == 0);
    curl_free(text);
    return has;
}

static errand_status parse(struct url *url) {
    CURLU *parsed = curl_url();
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, url->handler->url, 0);
    bool is_web =
        has_part(parsed, CURLUPART_SCHEME, "http") || has_part(parsed, CURLUPART_SCHEME, "https");
    url->has_secret =
        has_part(parsed, CURLUPART_USER, NULL) || has_part(parsed, CURLUPART_QUERY, NULL);
    curl_url_get(parsed, CURLUPART_PATH, &url->path, 0);
    curl_url_cleanup(parsed);
    if (code || !is_web)
        return errand_fail(ERRAND_INVALID,
                           "the url must be a valid http:// or https:// address%s%s",
                           code ? ": " : "", code ? curl_url_strerror(code) : "");
    return ERRAND_OK;
}

errand_status url_open(const struct handler_settings *handler, struct runner *out) {
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code)
        return errand_fail(ERRAND_UNAVAILABLE, "libcurl: %s", curl_easy_strerror(code));
    struct url *url = g_new(struct url, 1);
    *url = (struct url){.handler = handler};
    spares_init(&url->connections);
    errand_status status = parse(url);
    if (status)
        destroy(url);
    else
        *out = (struct runner){run, destroy, url};
    return status;
}
