#include "handlers/url/client.h"

#include "job/clock.h"
#include "job/job.h"

#include <sys/epoll.h>

/* Short enough that a host which had stopped answering is found again soon after its return. */
enum { CONNECT_TIMEOUT_S = 10 };

struct client {
    struct loop *loop;
    const char *url;
    CURLM *multi;
    GPtrArray *idle; /* easy handles */

    /* libcurl asks for its time at once for each new request. Those share one chore. */
    struct timer timer;
    struct chore now;
};

struct socket {
    struct watch watch;
    struct client *client;
};

static char *describe(const struct request *request, CURLcode code) {
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return g_strdup(request->was_connected ? "the request was aborted" : "it did not connect in time");
    long error = 0;
    if (code == CURLE_COULDNT_CONNECT)
        curl_easy_getinfo(request->easy, CURLINFO_OS_ERRNO, &error);
    return g_strconcat(curl_easy_strerror(code), error ? ": " : NULL, g_strerror((int)error), NULL);
}

static void end(struct request *request, CURLcode code) {
    g_autofree char *failure = code ? describe(request, code) : NULL;
    /* libcurl starts over when a kept connection turns out to be closed, as after a restart. */
    request->was_connected &= code != CURLE_COULDNT_CONNECT && code != CURLE_COULDNT_RESOLVE_HOST;
    curl_off_t seconds = 0;
    curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &request->status);
    curl_easy_getinfo(request->easy, CURLINFO_RETRY_AFTER, &seconds);
    request->retry_after_ms = CLAMP(seconds, 0, DELAY_MAX_MS / 1000) * 1000;
    curl_multi_remove_handle(request->client->multi, request->easy);
    g_ptr_array_add(request->client->idle, request->easy);
    request->events->ended(request, failure);
}

static void act(struct client *client, curl_socket_t fd, int events) {
    int count;
    curl_multi_socket_action(client->multi, fd, events, &count);
    for (const CURLMsg *done; (done = curl_multi_info_read(client->multi, &count));) {
        char *request = NULL;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &request);
        end((struct request *)request, done->data.result);
    }
}

static void on_socket_ready(struct watch *watch, uint32_t events) {
    act(((struct socket *)watch)->client, watch->fd,
        (events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
        (events & EPOLLOUT ? CURL_CSELECT_OUT : 0) | (events & EPOLLERR ? CURL_CSELECT_ERR : 0));
}

static int watch_socket(G_GNUC_UNUSED CURL *easy, curl_socket_t fd, int what, void *context, void *known) {
    struct client *client = context;
    struct socket *socket = known;
    if (what == CURL_POLL_REMOVE) {
        if (socket)
            loop_watch(client->loop, &socket->watch, 0);
        g_free(socket);
        return 0;
    }
    if (!socket) {
        socket = g_memdup2(&(struct socket){{on_socket_ready, .fd = fd}, client}, sizeof *socket);
        curl_multi_assign(client->multi, fd, socket);
    }
    /* If the kernel refuses, the request runs into its timeout. */
    loop_watch(client->loop, &socket->watch, (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0));
    return 0;
}

static void on_time(struct timer *timer) {
    act(OWNER(timer, struct client, timer), CURL_SOCKET_TIMEOUT, 0);
}

static void on_now(struct chore *chore) {
    act(OWNER(chore, struct client, now), CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(G_GNUC_UNUSED CURLM *multi, long wait_ms, void *context) {
    struct client *client = context;
    if (wait_ms == 0)
        loop_post(client->loop, &client->now);
    else if (wait_ms > 0)
        loop_set_timer(client->loop, &client->timer, clock_steady_ms() + wait_ms + 1);
    else
        loop_clear_timer(&client->timer);
    return 0;
}

static size_t take_body(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *context) {
    struct request *request = context;
    curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &request->status);
    request->events->body(request, bytes, size);
    return size;
}

static int note_connected(void *context, G_GNUC_UNUSED char *address, G_GNUC_UNUSED char *own_address,
                          G_GNUC_UNUSED int port, G_GNUC_UNUSED int own_port) {
    struct request *request = context;
    request->was_connected = true;
    request->events->connected(request);
    return CURL_PREREQFUNC_OK;
}

/* Redirects are off by default, and url_open() has checked the scheme. */
static CURL *easy_create(const struct client *client) {
    CURL *easy = curl_easy_init();
    if (!easy)
        return NULL;
    curl_easy_setopt(easy, CURLOPT_URL, client->url);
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

static void on_abort(struct chore *chore) {
    end(OWNER(chore, struct request, abort), CURLE_ABORTED_BY_CALLBACK);
}

void request_abort(void *pointer) {
    struct request *request = pointer;
    loop_post(request->client->loop, &request->abort);
}

bool client_post(struct client *client, struct request *request) {
    GPtrArray *idle = client->idle;
    CURL *easy = idle->len > 0 ? g_ptr_array_steal_index_fast(idle, idle->len - 1) : easy_create(client);
    if (!easy)
        return false;
    request->client = client;
    request->easy = easy;
    request->abort.run = on_abort;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, request);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, request);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    if (curl_multi_add_handle(client->multi, easy) == CURLM_OK)
        return true;
    g_ptr_array_add(idle, easy);
    return false;
}

struct client *client_for_url(struct loop *loop, const char *url, int connections) {
    CURLM *multi = curl_multi_init();
    if (!multi)
        return NULL;
    struct client *client = g_new(struct client, 1);
    *client = (struct client){loop, url, multi, g_ptr_array_new_with_free_func(curl_easy_cleanup),
                              .timer.on_time = on_time, .now.run = on_now};
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, client);
    /* The default goes by the requests under way, and so closes connections in every lull. */
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)connections);
    return client;
}

void client_close(struct client *client) {
    g_ptr_array_unref(client->idle);
    curl_multi_cleanup(client->multi);
    loop_clear_timer(&client->timer);
    loop_withdraw(client->loop, &client->now);
    g_free(client);
}
