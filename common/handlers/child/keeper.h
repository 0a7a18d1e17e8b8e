/* The processes between a worker and the programs it runs:
 *
 *     worker -> nursery (one a handler) -> keeper (one a running program) -> program -> ...
 *
 * A keeper adopts every orphan below it, so nothing escapes by changing its process group or
 * session, and it kills them all when its socket closes, however the worker ended. Keepers are
 * reused. They fork from the nursery, which forked before any job ran, so they pin little memory.
 *
 * Both are forks of a threaded process: their code takes no lock and never allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    ARGUMENT_MAX = 128 * 1024 - 1, /* Linux's limit for one argument */
    ARGUMENTS_MAX = 1024 * 1024,   /* for all of them: half of what Linux usually allows */
    JOB_VARIABLES = 5,
    JOB_VARIABLES_SIZE = 4096,
    LINGER_MS = 1000,     /* for processes to end unasked, before SIGTERM */
    KILL_AFTER_MS = 3000, /* from SIGTERM to SIGKILL */
    STREAMS = 3,
};

struct program {
    char *path;
    const char *directory; /* or NULL */
    char **argv;
    char **filled_argv; /* of a command: room for as many, with the payload in them; else NULL */
    char **environment; /* ends with room for JOB_VARIABLES more */
};

/* The first byte of a message to a keeper. */
enum order {
    /* With the three standard streams. Then come up to JOB_VARIABLES strings for the environment,
     * an empty string, and the payload to put in the arguments. */
    ORDER_RUN,
    ORDER_STOP,
    ORDER_LINGER, /* stop, unless it ends by itself in a moment */
};

/* A keeper answers ORDER_RUN with REPORT_STARTED and later REPORT_ENDED, or with a failure alone.
 */
struct keeper_report {
    enum {
        REPORT_STARTED,
        REPORT_ENDED,        /* with all that it started; `value` is its wait status */
        REPORT_NO_DIRECTORY, /* `value` is an errno, as it is below */
        REPORT_NO_PROGRAM,
    } kind;
    int value;
    /* It ended just after the keeper got SIGTERM, which a service manager sends to every process.
     */
    int was_terminated;
};

/* Forks a keeper for each socket that arrives on `socket`, until that closes. */
_Noreturn void nursery_main(int socket, const struct program *program);

_Noreturn void keeper_main(int socket, const struct program *program);

/* Signals every process below this one, except those in the process group `spared`. */
void signal_descendants(int signal, pid_t spared);

/* A message with up to STREAMS descriptors. Sending never raises SIGPIPE. Receiving returns the
 * size, or 0 at the end, and sets those of `fds` that did not come to -1. */
bool message_send(int socket, const void *data, size_t size, const int *fds, size_t count);
size_t message_receive(int socket, void *data, size_t size, int fds[STREAMS]);
