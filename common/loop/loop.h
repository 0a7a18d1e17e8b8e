/* One thread that waits for descriptors and timers, so that a running command, process or request
 * needs no thread of its own. Its callbacks must not block.
 *
 * The three small structs are members of whatever they serve, and start as zero but for their
 * callback. Only loop_post() and loop_withdraw() may be called from another thread. */
#pragma once

#include <errand/status.h>

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The struct of `type` whose `member` is at `pointer`. */
#define OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct loop;

struct watch {
    void (*on_ready)(struct watch *watch, uint32_t events);
    int fd;
    uint32_t events; /* as for epoll; 0 while it is not watched */
};

struct timer {
    void (*on_time)(struct timer *timer);
    int64_t at_ms;
    GSequenceIter *place; /* NULL unless it is set */
};

/* Something to do on the loop's thread, as soon as it can. */
struct chore {
    void (*run)(struct chore *chore);
    GList link; /* its `data` is set while the chore waits */
};

struct loop *loop_create(void);
/* Does nothing the second time. */
errand_status loop_start(struct loop *loop);
/* Waits for the chores that were posted, and until every hold has been released. */
void loop_destroy(struct loop *loop);

/* For work that must end before the loop does, such as a child that is still exiting. */
void loop_hold(struct loop *loop);
void loop_release(struct loop *loop);

/* False, with errno, if the kernel refuses. With no `events` the callback is not called again. */
bool loop_watch(struct loop *loop, struct watch *watch, uint32_t events);

/* `at_ms` is by the steady clock. A timer that is set already is moved. */
void loop_set_timer(struct loop *loop, struct timer *timer, int64_t at_ms);
void loop_clear_timer(struct timer *timer);

/* A chore that is waiting already runs only once. */
void loop_post(struct loop *loop, struct chore *chore);
void loop_withdraw(struct loop *loop, struct chore *chore);
