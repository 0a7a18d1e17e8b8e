#include "backends/sqlite/file/suspension.h"

#include "job/clock.h"
#include "job/thread.h"

#include <errand/suspend.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* The thread that a handler has interrupted may hold a mutex that a commit is waiting for. So after
 * this long the handler returns, and leaves the stopping to the last thread to end its commit. */
enum { HANDLER_WAIT_MS = 500 };

enum phase { RUNNING, STOPPING, LEFT_TO_LAST };

static _Atomic enum phase phase;
static atomic_int deferring_threads;

static _Thread_local int depth;
static _Thread_local bool was_blocked;

static sigset_t stop_signal(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    return set;
}

/* Returns whether SIGTSTP was blocked before. */
static bool mask_signal(int how) {
    sigset_t stop = stop_signal(), before;
    pthread_sigmask(how, &stop, &before);
    return sigismember(&before, SIGTSTP);
}

/* Unlike usleep(), this may be called in a signal handler. */
static void pause_briefly(void) {
    poll(NULL, 0, 1);
}

static bool change_phase(enum phase from, enum phase to) {
    return atomic_compare_exchange_strong(&phase, &from, to);
}

/* Lets a pending SIGTSTP take its default action. Returns once the process is continued. */
static void let_signal_through(void) {
    struct sigaction own;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
    mask_signal(SIG_UNBLOCK);
    mask_signal(SIG_BLOCK);
    sigaction(SIGTSTP, &own, NULL);
    phase = RUNNING;
}

static void count_out(void) {
    if (--deferring_threads == 0 && phase == LEFT_TO_LAST && change_phase(LEFT_TO_LAST, STOPPING)) {
        raise(SIGTSTP);
        let_signal_through();
    }
}

void suspension_defer(void) {
    if (depth++ > 0)
        return;
    was_blocked = mask_signal(SIG_BLOCK);
    for (deferring_threads++; phase != RUNNING; deferring_threads++) {
        count_out();
        while (phase != RUNNING)
            pause_briefly();
    }
}

void suspension_allow(void) {
    if (--depth > 0)
        return;
    count_out();
    if (!was_blocked)
        mask_signal(SIG_UNBLOCK);
}

static void leave_to_last(void) {
    sigset_t stop = stop_signal();
    bool is_pending = sigtimedwait(&stop, NULL, &(struct timespec){0}) == SIGTSTP;
    deferring_threads++;
    phase = is_pending ? LEFT_TO_LAST : RUNNING;
    count_out();
}

/* With the signal blocked and pending, so that a SIGCONT during the wait withdraws it. */
static void suspend(int64_t give_up_ms) {
    while (deferring_threads > 0 && clock_steady_ms() < give_up_ms)
        pause_briefly();
    if (clock_steady_ms() < give_up_ms)
        let_signal_through();
    else
        leave_to_last();
}

void errand_suspend(void) {
    if (!change_phase(RUNNING, STOPPING))
        return;
    int saved_errno = errno;
    bool is_blocked = mask_signal(SIG_BLOCK);
    raise(SIGTSTP);
    suspend(clock_steady_ms() + HANDLER_WAIT_MS);
    if (!is_blocked)
        mask_signal(SIG_UNBLOCK);
    errno = saved_errno;
}

/* The signal is not read. It stays pending until it is let through. */
static void *watch_for_signal(void *argument) {
    const struct suspension_watch *watch = argument;
    struct pollfd fds[] = {{watch->signals, POLLIN, 0}, {watch->end, POLLIN, 0}};
    while (TEMP_FAILURE_RETRY(poll(fds, 2, -1)) > 0 && !fds[1].revents)
        if (change_phase(RUNNING, STOPPING))
            suspend(INT64_MAX);
    return NULL;
}

void suspension_watch_begin(struct suspension_watch *watch) {
    *watch = (struct suspension_watch){.signals = -1, .end = -1};
    struct sigaction action;
    sigaction(SIGTSTP, NULL, &action);
    if (action.sa_handler != SIG_DFL || mask_signal(SIG_BLOCK))
        return;
    sigset_t stop = stop_signal();
    watch->signals = signalfd(-1, &stop, SFD_CLOEXEC);
    watch->end = eventfd(0, EFD_CLOEXEC);
    watch->has_thread = watch->signals >= 0 && watch->end >= 0 &&
                        !thread_create(&watch->thread, "errand-suspend", watch_for_signal, watch);
    if (!watch->has_thread)
        mask_signal(SIG_UNBLOCK);
}

void suspension_watch_end(struct suspension_watch *watch) {
    if (watch->has_thread) {
        eventfd_write(watch->end, 1);
        pthread_join(watch->thread, NULL);
        mask_signal(SIG_UNBLOCK);
    }
    if (watch->signals >= 0)
        close(watch->signals);
    if (watch->end >= 0)
        close(watch->end);
}
