#include "handlers/url/client.h"

#include "handlers/url/multi.h"
#include "job/clock.h"
#include "job/job.h"

/* Short enough that a host which had stopped answering is found again soon after its return. */
enum { CONNECT_TIMEOUT_S = 10 };

/* When a kept connection closes without an answer, libcurl sends the request again on the next.
 * That is right only if it closed this soon, as one does that the server had already given up. */
enum { STALE_CONNECTION_MS = 100 };

/* For each request libcurl looks through the connections of its multi handle, busy ones too. */
enum { SENDERS_PER_MULTI = 16 };

struct client {
    struct loop *loop;
    CURLU *url; /* parsed once, and not for each request */
    GPtrArray *multis;
    GPtrArray *idle; /* senders, with the one that was used last at the end */
    size_t sender_count;
};

/* Makes one request at a time. */
struct sender {
    CURL *easy;
    struct multi *multi;
    struct client *client;
};

static bool may_send_again(const struct request *request) {
    return request->sends == 1 && clock_steady_ms() - request->sent_ms < STALE_CONNECTION_MS;
}

static char *describe(const struct request *request, CURLcode code) {
    if (request->was_hung_up_on)
        return g_strdup("the server closed the connection without an answer");
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return g_strdup(request->sends ? "the request was aborted" : "it did not connect in time");
    long error = 0;
    if (code == CURLE_COULDNT_CONNECT)
        curl_easy_getinfo(request->sender->easy, CURLINFO_OS_ERRNO, &error);
    return g_strconcat(curl_easy_strerror(code), error ? ": " : NULL, g_strerror((int)error), NULL);
}

static void end(struct request *request, CURLcode code) {
    if (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST) {
        request->sends -= may_send_again(request);
        request->was_hung_up_on = request->sends > 0;
    }
    g_autofree char *failure = code ? describe(request, code) : NULL;
    struct sender *sender = request->sender;
    curl_off_t seconds = 0;
    curl_easy_getinfo(sender->easy, CURLINFO_RESPONSE_CODE, &request->status);
    curl_easy_getinfo(sender->easy, CURLINFO_RETRY_AFTER, &seconds);
    request->retry_after_ms = CLAMP(seconds, 0, DELAY_MAX_MS / 1000) * 1000;
    curl_multi_remove_handle(sender->multi->handle, sender->easy);
    g_ptr_array_add(sender->client->idle, sender);
    request->events->ended(request, failure);
}

static void on_done(CURL *easy, CURLcode code) {
    char *request = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &request);
    end((struct request *)request, code);
}

static size_t take_body(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *context) {
    struct request *request = context;
    curl_easy_getinfo(request->sender->easy, CURLINFO_RESPONSE_CODE, &request->status);
    request->events->body(request, bytes, size);
    return size;
}

static int note_connected(void *context, G_GNUC_UNUSED char *address,
                          G_GNUC_UNUSED char *own_address, G_GNUC_UNUSED int port,
                          G_GNUC_UNUSED int own_port) {
    struct request *request = context;
    request->was_hung_up_on = request->sends > 0 && !may_send_again(request);
    if (request->was_hung_up_on)
        return CURL_PREREQFUNC_ABORT;
    if (request->sends++ == 0)
        request->sent_ms = clock_steady_ms();
    request->events->connected(request);
    return CURL_PREREQFUNC_OK;
}

/* Redirects are off by default, and url_open() has checked the scheme. */
static CURL *easy_create(const struct client *client) {
    CURL *easy = curl_easy_init();
    if (!easy)
        return NULL;
    curl_easy_setopt(easy, CURLOPT_CURLU, client->url);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "errand");
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, note_connected);
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Otherwise giving up on a name server that does not answer would block the loop. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    return easy;
}

static struct sender *sender_create(struct client *client) {
    GPtrArray *multis = client->multis;
    if (client->sender_count == (size_t)multis->len * SENDERS_PER_MULTI) {
        struct multi *multi = multi_create(client->loop, SENDERS_PER_MULTI, on_done);
        if (!multi)
            return NULL;
        g_ptr_array_add(multis, multi);
    }
    struct sender sender = {easy_create(client), multis->pdata[multis->len - 1], client};
    if (!sender.easy)
        return NULL;
    multi_prepare(sender.multi, sender.easy);
    client->sender_count++;
    return g_memdup2(&sender, sizeof sender);
}

static void sender_destroy(void *sender) {
    curl_easy_cleanup(((struct sender *)sender)->easy);
    g_free(sender);
}

static void on_abort(struct chore *chore) {
    end(OWNER(chore, struct request, abort), CURLE_ABORTED_BY_CALLBACK);
}

void request_abort(void *pointer) {
    struct request *request = pointer;
    loop_post(request->sender->client->loop, &request->abort);
}

bool client_post(struct client *client, struct request *request) {
    GPtrArray *idle = client->idle;
    struct sender *sender =
        idle->len > 0 ? g_ptr_array_steal_index_fast(idle, idle->len - 1) : sender_create(client);
    if (!sender)
        return false;
    CURL *easy = sender->easy;
    request->sender = sender;
    request->abort.run = on_abort;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, request);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, request);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    if (curl_multi_add_handle(sender->multi->handle, easy) == CURLM_OK)
        return true;
    g_ptr_array_add(idle, sender);
    return false;
}

struct client *client_for_url(struct loop *loop, const char *url) {
    struct client client = {loop, curl_url(), g_ptr_array_new_with_free_func(multi_destroy),
                            .idle = g_ptr_array_new_with_free_func(sender_destroy)};
    curl_url_set(client.url, CURLUPART_URL, url, 0);
    return g_memdup2(&client, sizeof client);
}

void client_close(struct client *client) {
    g_ptr_array_unref(client->idle);
    g_ptr_array_unref(client->multis);
    curl_url_cleanup(client->url);
    g_free(client);
}
