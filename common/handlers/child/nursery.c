#include "handlers/child/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SOCKET = STREAMS /* the first descriptor after the standard ones */
};

/* Under the worker's name, a keeper would be killed with it by whoever goes by name. */
static void take_own_name(void) {
    static const char name[] = "errand-keeper";
    prctl(PR_SET_NAME, name);
    strncpy(program_invocation_name, name, strlen(program_invocation_name));
}

/* So that Ctrl-C reaches only the worker, and a prompt fails rather than hangs. setsid() would do
 * that too, but Linux schedules each session apart, out of reach of the worker's niceness. */
static void leave_terminal(void) {
    setpgid(0, 0);
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK);
    if (terminal >= 0) {
        ioctl(terminal, TIOCNOTTY);
        close(terminal);
    }
}

/* Drops all that came from the worker but `socket`, which becomes SOCKET. */
static void leave_worker(int socket) {
    leave_terminal();
    take_own_name();
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);

    dup2(socket, SOCKET);
    fcntl(SOCKET, F_SETFD, FD_CLOEXEC);
    closefrom(SOCKET + 1);
    for (int stream = 0; stream < STREAMS; stream++) {
        close(stream);
        open("/dev/null", O_RDWR);
    }
}

void nursery_main(int socket, const struct program *program) {
    leave_worker(socket);
    signal(SIGCHLD, SIG_IGN);

    char byte;
    int fds[STREAMS];
    while (message_receive(SOCKET, &byte, 1, fds)) {
        if (_Fork() == 0) {
            close(SOCKET);
            keeper_main(fds[0], program);
        }
        close(fds[0]);
    }
    wait(NULL); /* with SIGCHLD ignored, this returns once every keeper has ended */
    _exit(0);
}
