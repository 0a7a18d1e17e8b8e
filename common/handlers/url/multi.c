#include "handlers/url/multi.h"

#include "job/clock.h"

#include <sys/epoll.h>
#include <unistd.h>

/* libcurl gives a connection up after each request, and asks for it again with the next. To save
 * two system calls, it stays watched in between, unless something happens on it. */
struct socket {
    struct watch watch;
    struct multi *multi;
    bool is_connection; /* and not the resolver's, whose closing we are not told of */
    bool is_wanted;
};

static void act(struct multi *multi, curl_socket_t fd, int events) {
    int count;
    curl_multi_socket_action(multi->handle, fd, events, &count);
    for (const CURLMsg *done; (done = curl_multi_info_read(multi->handle, &count));)
        multi->on_done(done->easy_handle, done->data.result);
}

static void on_socket_ready(struct watch *watch, uint32_t events) {
    struct socket *socket = (struct socket *)watch;
    if (!socket->is_wanted) {
        loop_watch(socket->multi->loop, watch, 0);
        return;
    }
    act(socket->multi, watch->fd,
        (events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
            (events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
            (events & EPOLLERR ? CURL_CSELECT_ERR : 0));
}

static struct socket *socket_for(struct multi *multi, curl_socket_t fd) {
    struct socket *socket = g_hash_table_lookup(multi->sockets, &fd);
    if (!socket) {
        socket = g_memdup2(&(struct socket){{on_socket_ready, .fd = fd}, .multi = multi},
                           sizeof *socket);
        g_hash_table_insert(multi->sockets, &socket->watch.fd, socket);
    }
    return socket;
}

static void socket_destroy(void *pointer) {
    struct socket *socket = pointer;
    loop_watch(socket->multi->loop, &socket->watch, 0);
    g_free(socket);
}

static int note_connection(void *multi, curl_socket_t fd, G_GNUC_UNUSED curlsocktype purpose) {
    socket_for(multi, fd)->is_connection = true;
    return CURL_SOCKOPT_OK;
}

static int close_connection(void *multi, curl_socket_t fd) {
    g_hash_table_remove(((struct multi *)multi)->sockets, &fd);
    return close(fd);
}

static int watch_socket(G_GNUC_UNUSED CURL *easy, curl_socket_t fd, int what, void *context,
                        G_GNUC_UNUSED void *unused) {
    struct multi *multi = context;
    struct socket *socket = socket_for(multi, fd);
    socket->is_wanted = what != CURL_POLL_REMOVE;
    /* If the kernel refuses, the request runs into its timeout. */
    if (socket->is_wanted)
        loop_watch(multi->loop, &socket->watch,
                   (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0));
    else if (!socket->is_connection)
        g_hash_table_remove(multi->sockets, &fd);
    return 0;
}

static void on_time(struct timer *timer) {
    act(OWNER(timer, struct multi, timer), CURL_SOCKET_TIMEOUT, 0);
}

static void on_now(struct chore *chore) {
    act(OWNER(chore, struct multi, now), CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(G_GNUC_UNUSED CURLM *handle, long wait_ms, void *context) {
    struct multi *multi = context;
    if (wait_ms == 0)
        loop_post(multi->loop, &multi->now);
    else if (wait_ms > 0)
        loop_set_timer(multi->loop, &multi->timer, clock_steady_ms() + wait_ms + 1);
    else
        loop_clear_timer(&multi->timer);
    return 0;
}

struct multi *multi_create(struct loop *loop, long connections, void (*on_done)(CURL *, CURLcode)) {
    CURLM *handle = curl_multi_init();
    if (!handle)
        return NULL;
    struct multi *multi = g_new(struct multi, 1);
    *multi = (struct multi){handle,
                            loop,
                            on_done,
                            g_hash_table_new_full(g_int_hash, g_int_equal, NULL, socket_destroy),
                            .timer.on_time = on_time,
                            .now.run = on_now};
    curl_multi_setopt(handle, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(handle, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(handle, CURLMOPT_TIMERDATA, multi);
    /* The default goes by the transfers under way, and so closes connections in every lull. */
    curl_multi_setopt(handle, CURLMOPT_MAXCONNECTS, connections);
    return multi;
}

void multi_prepare(struct multi *multi, CURL *easy) {
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, note_connection);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, multi);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_connection);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, multi);
}

void multi_destroy(void *pointer) {
    struct multi *multi = pointer;
    curl_multi_cleanup(multi->handle);
    g_hash_table_unref(multi->sockets);
    loop_clear_timer(&multi->timer);
    loop_withdraw(multi->loop, &multi->now);
    g_free(multi);
}
