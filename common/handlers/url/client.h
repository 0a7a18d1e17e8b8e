/* POSTs to one URL from the loop, any number at once, over connections that are kept open. */
#pragma once

#include "loop/loop.h"

#include <curl/curl.h>

struct client;
struct sender;
struct request;

struct request_events {
    void (*connected)(struct request *request); /* it is about to be sent */
    void (*body)(struct request *request, const char *bytes, size_t size);
    /* `failure` is NULL if a whole response came, and otherwise has no part of the URL. */
    void (*ended)(struct request *request, const char *failure);
};

struct request {
    /* Set before client_post(), and left until it has ended. */
    const struct request_events *events;
    struct curl_slist *headers;
    const char *body;
    size_t size;

    struct sender *sender;
    struct chore abort;
    int sends;       /* if any, the server may have seen it */
    int64_t sent_ms; /* steady clock: the first */
    bool was_hung_up_on;
    long status;            /* from the first call of `body` or `ended` on */
    int64_t retry_after_ms; /* once it has ended; or 0 */
};

/* `url` outlives it. */
struct client *client_for_url(struct loop *loop, const char *url);
/* No request is under way. */
void client_close(struct client *client);

/* False if libcurl cannot start it. */
bool client_post(struct client *client, struct request *request);

/* From any thread. Takes a struct request, for errand_job_on_stop(). */
void request_abort(void *pointer);
