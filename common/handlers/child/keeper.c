#include "handlers/child/keeper.h"

#include "handlers/child/arguments.h"
#include "job/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KILL_AGAIN_MS = 50, /* for what was forked during the last sweep */
};

struct keeper {
    int socket;            /* -1 once the worker has gone */
    int signals;           /* readable after SIGCHLD or SIGTERM */
    int64_t terminated_ms; /* when SIGTERM last came; or 0 */
    pid_t program;
    int status;
    int next_signal;
    int64_t signal_at_ms;
};

static _Noreturn void become(const struct program *program, const int streams[STREAMS],
                             int failures) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int stream = 0; stream < STREAMS; stream++)
        dup2(streams[stream], stream);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    bool is_there = !program->directory || chdir(program->directory) == 0;
    if (is_there)
        execve(program->path, program->filled_argv ? program->filled_argv : program->argv,
               program->environment);
    struct keeper_report report = {is_there ? REPORT_NO_PROGRAM : REPORT_NO_DIRECTORY,
                                   .value = errno};
    G_GNUC_UNUSED ssize_t size = write(failures, &report, sizeof report);
    _exit(EXIT_FAILURE);
}

/* Returns 0 if the program did not start. */
static pid_t spawn(const struct program *program, const int streams[STREAMS],
                   struct keeper_report *out) {
    int failures[2]; /* it ends empty if the program starts */
    if (pipe2(failures, O_CLOEXEC) != 0) {
        *out = (struct keeper_report){REPORT_NO_PROGRAM, .value = errno};
        return 0;
    }
    /* posix_spawn() allocates, and cannot ask for a signal at the parent's death. This process has
     * one thread and no signal handler, which is when vfork() is safe. */
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become(program, streams, failures[1]); /* NOLINT(clang-analyzer-unix.Vfork) */
    *out = (struct keeper_report){pid < 0 ? REPORT_NO_PROGRAM : REPORT_STARTED, .value = errno};
    close(failures[1]);
    G_GNUC_UNUSED ssize_t size = read(failures[0], out, sizeof *out);
    close(failures[0]);
    if (pid > 0 && out->kind != REPORT_STARTED)
        waitpid(pid, NULL, 0);
    return out->kind == REPORT_STARTED ? pid : 0;
}

/* Reaps what has ended, and says whether anything is left. */
static bool reap(struct keeper *keeper) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (pid == keeper->program) {
            keeper->program = 0;
            keeper->status = status;
        }
    }
    return pid == 0;
}

static void terminate_within(struct keeper *keeper, int64_t delay_ms) {
    if (keeper->next_signal == SIGTERM)
        keeper->signal_at_ms = MIN(keeper->signal_at_ms, clock_steady_ms() + delay_ms);
}

static void signal_all(struct keeper *keeper) {
    if (keeper->program)
        kill(-keeper->program, keeper->next_signal);
    signal_descendants(keeper->next_signal, keeper->program);
    keeper->signal_at_ms =
        clock_steady_ms() + (keeper->next_signal == SIGTERM ? KILL_AFTER_MS : KILL_AGAIN_MS);
    keeper->next_signal = SIGKILL;
}

static void take_order(struct keeper *keeper) {
    char order;
    if (read(keeper->socket, &order, 1) == 1) {
        terminate_within(keeper, order == ORDER_LINGER ? LINGER_MS : 0);
        return;
    }
    /* No grace: another worker is about to run the same job. */
    keeper->socket = -1;
    keeper->next_signal = SIGKILL;
    keeper->signal_at_ms = 0;
}

static void take_signals(struct keeper *keeper) {
    struct signalfd_siginfo signal;
    while (read(keeper->signals, &signal, sizeof signal) == sizeof signal)
        if (signal.ssi_signo == SIGTERM)
            keeper->terminated_ms = clock_steady_ms();
}

static void await_event(struct keeper *keeper) {
    struct pollfd events[] = {{.fd = keeper->socket, .events = POLLIN},
                              {.fd = keeper->signals, .events = POLLIN}};
    int64_t wait_ms = keeper->signal_at_ms - clock_steady_ms();
    poll(events, G_N_ELEMENTS(events), keeper->signal_at_ms == INT64_MAX ? -1 : MAX(wait_ms, 0));
    if (events[0].revents)
        take_order(keeper);
    if (events[1].revents)
        take_signals(keeper);
}

static void supervise(struct keeper *keeper) {
    keeper->next_signal = SIGTERM;
    keeper->signal_at_ms = INT64_MAX;
    for (await_event(keeper); reap(keeper); await_event(keeper)) {
        if (!keeper->program)
            terminate_within(keeper, LINGER_MS);
        if (clock_steady_ms() >= keeper->signal_at_ms)
            signal_all(keeper);
    }
}

/* Points the end of the environment at the strings of an order, and returns what follows them. */
static char *take_variables(char **variables, char *strings) {
    for (; *strings; strings += strlen(strings) + 1)
        *variables++ = strings;
    *variables = NULL;
    return strings + 1;
}

static void fill_arguments(const struct program *program, const char *payload) {
    static char text[ARGUMENTS_MAX];
    char *end = text;
    for (size_t i = 0; program->argv[i]; i++) {
        program->filled_argv[i] = end;
        end += argument_fill(program->argv[i], payload, strlen(payload), end) + 1;
    }
}

static void run_program(struct keeper *keeper, const struct program *program,
                        const int streams[STREAMS]) {
    struct keeper_report report;
    take_signals(keeper);
    keeper->terminated_ms = 0;
    keeper->program = spawn(program, streams, &report);
    for (int stream = 0; stream < STREAMS; stream++)
        close(streams[stream]);
    message_send(keeper->socket, &report, sizeof report, NULL, 0);
    if (!keeper->program)
        return;
    supervise(keeper);
    take_signals(keeper);
    bool was_terminated =
        keeper->terminated_ms && clock_steady_ms() - keeper->terminated_ms < KILL_AFTER_MS;
    report = (struct keeper_report){REPORT_ENDED, keeper->status, was_terminated};
    message_send(keeper->socket, &report, sizeof report, NULL, 0);
}

void keeper_main(int socket, const struct program *program) {
    static char order[JOB_VARIABLES_SIZE + ARGUMENT_MAX + 1];
    char **variables = program->environment + g_strv_length(program->environment);

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGTERM);
    struct keeper keeper = {.socket = socket,
                            .signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK)};

    int streams[STREAMS];
    while (keeper.signals >= 0 && message_receive(socket, order, sizeof order, streams)) {
        if (order[0] != ORDER_RUN)
            continue; /* it crossed with the report that the program had ended */
        const char *payload = take_variables(variables, order + 1);
        if (program->filled_argv)
            fill_arguments(program, payload);
        run_program(&keeper, program, streams);
    }
    _exit(0);
}
