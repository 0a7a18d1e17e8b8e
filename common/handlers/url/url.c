/* A handler that POSTs each job, or each batch, to a URL. */
#include "handlers/kinds.h"
#include "handlers/lines.h"
#include "handlers/protocol.h"
#include "handlers/url/headers.h"
#include "handlers/url/response.h"
#include "job/job.h"

#include <string.h>

struct url {
    struct runner_setup setup;
    struct secrets secrets;
    struct client *client;
};

struct post {
    struct request request;
    struct url *url;
    struct call *call;
    struct pending pending;
    GString *batch; /* the body that is sent, if it is not one job's payload */
    GString *body;  /* of the response; it stops growing once it is over the limit for a result */

    /* Of a successful response to a batch. */
    struct line_reader lines;
    bool is_doubtful; /* something in it speaks of an id, and is no reply */
};

static bool is_success(const struct post *post) {
    return post->request.status / 100 == 2;
}

static void take_text(struct post *post, const char *text, size_t size, bool is_cut) {
    struct reply reply;
    errand_job *job = protocol_match(&post->pending, &reply, text, size, is_cut);
    if (job && !reply_is_meant(&reply))
        job = NULL;
    if (job)
        protocol_apply(&post->pending, job, &reply);
    size_t before = job ? (size_t)(reply.start - text) : size,
           after = job ? (size_t)(text + size - reply.end) : 0;
    post->is_doubtful |=
        memmem(text, before, "\"id\"", 4) || memmem(text + size - after, after, "\"id\"", 4);
}

/* An array of replies is what a web framework makes most easily. */
static void take_line(struct line_reader *reader, const char *line, size_t size, bool is_cut) {
    struct post *post = OWNER(reader, struct post, lines);
    struct json_scanner scanner = {line, line + size, .allows_nan = true};
    if (*line != '[' || !json_scan_text(&scanner)) {
        take_text(post, line, size, is_cut);
        return;
    }
    for (scanner.at = line; *(scanner.at += strspn(scanner.at, "[, \t")) == '{';) {
        const char *start = scanner.at;
        json_scan_value(&scanner);
        take_text(post, start, scanner.at - start, false);
    }
    take_text(post, scanner.at, line + size - scanner.at, false);
}

static void on_connected(struct request *request) {
    struct call *call = ((struct post *)request)->call;
    call->events->reached(call);
}

static void on_body(struct request *request, const char *bytes, size_t size) {
    struct post *post = (struct post *)request;
    if (post->body->len <= ERRAND_RESULT_MAX)
        g_string_append_len(post->body, bytes, (gssize)size);
    if (post->batch && is_success(post))
        line_reader_add(&post->lines, bytes, size);
}

/* The server has done its work, so another run would only repeat it. */
static void give_up_on_doubt(struct post *post) {
    for (size_t i = 0; i < post->pending.count; i++)
        errand_job_give_up(
            post->pending.jobs[i],
            "it may have failed: the response to its batch has an \"id\" that is not in a "
            "reply. Answer with nothing, or with one JSON object on a line for each job that "
            "failed");
}

static void conclude(struct post *post, const char *failure) {
    struct pending *pending = &post->pending;
    if (failure && post->request.sends == 0) {
        post->call->unreached = g_strdup(failure);
    } else if (failure) {
        pending_retry(pending, failure);
    } else if (!is_success(post)) {
        g_autofree char *error =
            response_describe(&post->url->secrets, post->request.status, post->body);
        for (size_t i = 0; i < pending->count; i++)
            response_fail_job(&post->request, pending->jobs[i], error);
    } else if (!post->batch) {
        errand_job_done(pending->jobs[0], post->body->str, post->body->len);
    } else if (post->is_doubtful) {
        give_up_on_doubt(post);
    }
}

static void post_destroy(struct post *post) {
    pending_finish(&post->pending);
    g_free(post->request.headers);
    if (post->batch)
        g_string_free(post->batch, true);
    g_string_free(post->body, true);
    g_free(post);
}

static void on_ended(struct request *request, const char *failure) {
    struct post *post = (struct post *)request;
    struct call *call = post->call;
    pending_on_stop(&post->pending, NULL, NULL);
    loop_withdraw(post->url->setup.loop, &request->abort);
    line_reader_finish(&post->lines);
    conclude(post, failure);
    post_destroy(post);
    call->events->complete(call);
}

static bool start(struct call *call, void *state) {
    static const struct request_events events = {on_connected, on_body, on_ended};
    struct url *url = state;
    const struct submitted *first = &call->jobs[0]->submitted;
    struct post *post = g_new(struct post, 1);
    *post = (struct post){{&events, .body = first->payload, .size = first->size},
                          url,
                          call,
                          .body = g_string_new(NULL),
                          .lines = {take_line, .limit = REPLY_LINE_MAX}};
    struct request *request = &post->request;
    if (url->setup.handler->batch > 1) {
        protocol_append_batch(post->batch = g_string_new(NULL), call->jobs, call->count);
        request->body = post->batch->str;
        request->size = post->batch->len;
    }
    request->headers = headers_create(url->setup.handler, call, request->body, request->size);
    pending_init(&post->pending, call->jobs, call->count);
    if (!client_post(url->client, request)) {
        call->unreached = g_strdup("libcurl could not start a request");
        post_destroy(post);
        return true;
    }
    pending_on_stop(&post->pending, request_abort, request);
    return false;
}

static void destroy(void *state) {
    struct url *url = state;
    client_close(url->client);
    secrets_finish(&url->secrets);
    g_free(url);
    curl_global_cleanup();
}

errand_status url_open(struct runner_setup setup, struct runner *out) {
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code)
        return errand_fail(ERRAND_UNAVAILABLE, "libcurl: %s", curl_easy_strerror(code));
    struct url *url = g_new(struct url, 1);
    *url = (struct url){.setup = setup};
    url->client = client_for_url(setup.loop, setup.handler->url);
    errand_status status = secrets_init(&url->secrets, setup.handler);
    if (status)
        destroy(url);
    else
        *out = (struct runner){true, start, destroy, url};
    return status;
}
