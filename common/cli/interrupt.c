#include "cli/interrupt.h"

#include <errand/suspend.h>

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static atomic_bool is_interrupted;
static _Atomic(errand *) target;
static atomic_bool is_stopping; /* a signal handler, on any thread, may be using `target` */
static int wake_fd = -1;        /* the signal may come on a thread other than the one that polls */

static void on_signal(int number) {
    if (atomic_exchange(&is_interrupted, true)) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    int saved_errno = errno;
    is_stopping = true;
    errand_stop(target);
    is_stopping = false;
    eventfd_write(wake_fd, 1);
    errno = saved_errno;
}

/* Stopping in the middle of a commit would lock everyone else out of the store. */
static void on_suspend(int number) {
    (void)number;
    errand_suspend();
}

errand_status interrupt_install(errand *e) {
    wake_fd = eventfd(0, EFD_CLOEXEC);
    if (wake_fd < 0)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot create an eventfd: %s", strerror(errno));
    target = e;
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = on_suspend, .sa_flags = SA_RESTART}, NULL);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_DFL)
        sigaction(SIGHUP, &action, NULL); /* unless nohup or a reload has it */
    signal(SIGPIPE, SIG_IGN); /* a reader that goes away must not take running jobs with it */
    return ERRAND_OK;
}

void interrupt_detach(void) {
    target = NULL;
    while (is_stopping)
        sched_yield();
}

errand_status interrupt_check(void) {
    return is_interrupted ? errand_fail(ERRAND_CANCELLED, "interrupted") : ERRAND_OK;
}

bool interrupt_poll(int fd, int timeout_ms) {
    struct pollfd fds[] = {{.fd = fd, .events = POLLIN}, {.fd = wake_fd, .events = POLLIN}};
    return TEMP_FAILURE_RETRY(poll(fds, 2, timeout_ms)) != 0;
}
