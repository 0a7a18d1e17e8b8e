#include "handlers/url/multi.h"

#include "job/clock.h"

#include <sys/epoll.h>

struct socket {
    struct watch watch;
    struct multi *multi;
};

static void act(struct multi *multi, curl_socket_t fd, int events) {
    int count;
    curl_multi_socket_action(multi->handle, fd, events, &count);
    for (const CURLMsg *done; (done = curl_multi_info_read(multi->handle, &count));)
        multi->on_done(done->easy_handle, done->data.result);
}

static void on_socket_ready(struct watch *watch, uint32_t events) {
    act(((struct socket *)watch)->multi, watch->fd,
        (events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
            (events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
            (events & EPOLLERR ? CURL_CSELECT_ERR : 0));
}

static int watch_socket(G_GNUC_UNUSED CURL *easy, curl_socket_t fd, int what, void *context,
                        void *known) {
    struct multi *multi = context;
    struct socket *socket = known;
    if (what == CURL_POLL_REMOVE) {
        if (socket)
            loop_watch(multi->loop, &socket->watch, 0);
        g_free(socket);
        return 0;
    }
    if (!socket) {
        socket = g_memdup2(&(struct socket){{on_socket_ready, .fd = fd}, multi}, sizeof *socket);
        curl_multi_assign(multi->handle, fd, socket);
    }
    /* If the kernel refuses, the request runs into its timeout. */
    loop_watch(multi->loop, &socket->watch,
               (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0));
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
    *multi = (struct multi){handle, loop, on_done, .timer.on_time = on_time, .now.run = on_now};
    curl_multi_setopt(handle, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(handle, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(handle, CURLMOPT_TIMERDATA, multi);
    /* The default goes by the transfers under way, and so closes connections in every lull. */
    curl_multi_setopt(handle, CURLMOPT_MAXCONNECTS, connections);
    return multi;
}

void multi_destroy(void *pointer) {
    struct multi *multi = pointer;
    curl_multi_cleanup(multi->handle);
    loop_clear_timer(&multi->timer);
    loop_withdraw(multi->loop, &multi->now);
    g_free(multi);
}
