#include "loop/loop.h"

#include "job/clock.h"
#include "job/thread.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { EVENTS_AT_ONCE = 256, LONGEST_SLEEP_MS = 3600 * 1000 };

struct loop {
    pthread_t thread;
    bool is_running;
    int epoll;
    struct watch wake_up; /* an eventfd */

    pthread_mutex_t lock; /* guards the next two, and no other lock is taken under it */
    GQueue chores;
    bool is_asleep;

    /* The loop's thread only. */
    GSequence *timers;
    struct epoll_event events[EVENTS_AT_ONCE];
    int event_count;
    int holds;
    struct chore quit;
};

static void on_wake_up(struct watch *watch, G_GNUC_UNUSED uint32_t events) {
    eventfd_read(watch->fd, &(eventfd_t){0});
}

static void on_quit(struct chore *chore) {
    loop_release(OWNER(chore, struct loop, quit));
}

struct loop *loop_create(void) {
    struct loop *loop = g_new(struct loop, 1);
    *loop = (struct loop){.epoll = -1,
                          .wake_up = {on_wake_up, .fd = -1},
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .timers = g_sequence_new(NULL),
                          .holds = 1,
                          .quit.run = on_quit};
    return loop;
}

void loop_hold(struct loop *loop) {
    loop->holds++;
}

void loop_release(struct loop *loop) {
    loop->holds--;
}

bool loop_watch(struct loop *loop, struct watch *watch, uint32_t events) {
    if (events == watch->events)
        return true;
    int change = !events ? EPOLL_CTL_DEL : watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events, .data.ptr = watch};
    if (epoll_ctl(loop->epoll, change, watch->fd, &event) != 0 && events)
        return false;
    watch->events = events;
    /* Its owner may be freed next, while an event for it still waits its turn. */
    for (int i = 0; !events && i < loop->event_count; i++)
        if (loop->events[i].data.ptr == watch)
            loop->events[i].data.ptr = NULL;
    return true;
}

static int by_time(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
    const struct timer *a = left, *b = right;
    return (a->at_ms > b->at_ms) - (a->at_ms < b->at_ms);
}

void loop_set_timer(struct loop *loop, struct timer *timer, int64_t at_ms) {
    loop_clear_timer(timer);
    timer->at_ms = at_ms;
    timer->place = g_sequence_insert_sorted(loop->timers, timer, by_time, NULL);
}

void loop_clear_timer(struct timer *timer) {
    g_clear_pointer(&timer->place, g_sequence_remove);
}

void loop_post(struct loop *loop, struct chore *chore) {
    pthread_mutex_lock(&loop->lock);
    if (!chore->link.data) {
        chore->link.data = chore;
        g_queue_push_tail_link(&loop->chores, &chore->link);
    }
    if (loop->is_asleep)
        eventfd_write(loop->wake_up.fd, 1);
    loop->is_asleep = false;
    pthread_mutex_unlock(&loop->lock);
}

void loop_withdraw(struct loop *loop, struct chore *chore) {
    pthread_mutex_lock(&loop->lock);
    if (g_steal_pointer(&chore->link.data))
        g_queue_unlink(&loop->chores, &chore->link);
    pthread_mutex_unlock(&loop->lock);
}

/* Those that they post wait for the next turn, so that descriptors and timers are not starved. */
static void run_chores(struct loop *loop) {
    pthread_mutex_lock(&loop->lock);
    for (guint left = loop->chores.length; left > 0 && loop->chores.head; left--) {
        struct chore *chore = g_steal_pointer(&g_queue_pop_head_link(&loop->chores)->data);
        pthread_mutex_unlock(&loop->lock);
        chore->run(chore);
        pthread_mutex_lock(&loop->lock);
    }
    pthread_mutex_unlock(&loop->lock);
}

/* Returns how long it is until the next one. */
static int run_timers(struct loop *loop) {
    int64_t now_ms = clock_steady_ms();
    while (!g_sequence_is_empty(loop->timers)) {
        struct timer *timer = g_sequence_get(g_sequence_get_begin_iter(loop->timers));
        if (timer->at_ms > now_ms)
            return (int)MIN(timer->at_ms - now_ms, LONGEST_SLEEP_MS);
        loop_clear_timer(timer);
        timer->on_time(timer);
    }
    return LONGEST_SLEEP_MS;
}

static void run_watches(struct loop *loop, int sleep_ms) {
    pthread_mutex_lock(&loop->lock);
    bool sleeps = loop->is_asleep = loop->chores.length == 0;
    pthread_mutex_unlock(&loop->lock);
    loop->event_count = epoll_wait(loop->epoll, loop->events, EVENTS_AT_ONCE, sleeps * sleep_ms);
    pthread_mutex_lock(&loop->lock);
    loop->is_asleep = false;
    pthread_mutex_unlock(&loop->lock);

    for (int i = 0; i < loop->event_count; i++) {
        struct watch *watch = loop->events[i].data.ptr;
        if (watch)
            watch->on_ready(watch, loop->events[i].events);
    }
    loop->event_count = 0;
}

static void *run(void *argument) {
    struct loop *loop = argument;
    for (;;) {
        run_chores(loop);
        int sleep_ms = run_timers(loop);
        if (loop->holds == 0)
            return NULL;
        run_watches(loop, sleep_ms);
    }
}

errand_status loop_start(struct loop *loop) {
    if (loop->is_running)
        return ERRAND_OK;
    if (loop->epoll < 0)
        loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (loop->epoll >= 0 && loop->wake_up.fd < 0)
        loop->wake_up.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (loop->wake_up.fd < 0 || !loop_watch(loop, &loop->wake_up, EPOLLIN))
        return errand_fail(ERRAND_UNAVAILABLE, "cannot make an event loop: %s", g_strerror(errno));
    errand_status status = thread_create(&loop->thread, "errand-loop", run, loop);
    loop->is_running = status == ERRAND_OK;
    return status;
}

void loop_destroy(struct loop *loop) {
    if (loop->is_running) {
        loop_post(loop, &loop->quit);
        pthread_join(loop->thread, NULL);
    } else {
        run_chores(loop);
    }
    if (loop->epoll >= 0)
        close(loop->epoll);
    if (loop->wake_up.fd >= 0)
        close(loop->wake_up.fd);
    g_sequence_free(loop->timers);
    pthread_mutex_destroy(&loop->lock);
    g_free(loop);
}
