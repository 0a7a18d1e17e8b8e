#include "backends/sqlite/file/suspension.h"

#include <errand/suspend.h>

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_int deferring_threads;
static atomic_bool is_wanted;

static _Thread_local int depth;
static _Thread_local bool was_blocked;

/* Returns whether SIGTSTP was blocked before. */
static bool mask_signal(int how) {
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    pthread_sigmask(how, &stop, &before);
    return sigismember(&before, SIGTSTP);
}

/* Unlike usleep(), this may be called in a signal handler. */
static void pause_briefly(void) {
    poll(NULL, 0, 1);
}

void suspension_defer(void) {
    if (depth++ > 0)
        return;
    was_blocked = mask_signal(SIG_BLOCK);
    for (deferring_threads++; is_wanted; deferring_threads++) {
        deferring_threads--;
        while (is_wanted)
            pause_briefly();
    }
}

void suspension_allow(void) {
    if (--depth > 0)
        return;
    deferring_threads--;
    if (!was_blocked)
        mask_signal(SIG_UNBLOCK);
}

/* The default action, unlike SIGSTOP, spares a process that has no shell to continue it. */
static void stop_as_by_default(void) {
    struct sigaction own;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
    raise(SIGTSTP);
    if (mask_signal(SIG_UNBLOCK))
        mask_signal(SIG_BLOCK);
    sigaction(SIGTSTP, &own, NULL);
}

void errand_suspend(void) {
    if (atomic_exchange(&is_wanted, true))
        return;
    int saved_errno = errno;
    while (deferring_threads > 0)
        pause_briefly();
    stop_as_by_default();
    is_wanted = false;
    errno = saved_errno;
}
