#include "job/thread.h"

#include "job/clock.h"

#include <glib.h>
#include <signal.h>

errand_status thread_create(pthread_t *thread, const char *name, void *(*run)(void *),
                            void *argument) {
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot start a thread: %s", g_strerror(error));
    pthread_setname_np(*thread, name);
    return ERRAND_OK;
}

bool cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t until_ms) {
    if (until_ms == INT64_MAX)
        return pthread_cond_wait(cond, mutex) == 0;
    struct timespec until = clock_timespec(until_ms);
    return pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &until) == 0;
}
