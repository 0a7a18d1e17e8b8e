#include "handlers/child/launcher.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const job_variables[JOB_VARIABLES] = {"ERRAND_JOB_ID", "ERRAND_ATTEMPT",
                                                         "ERRAND_KEY", "TRACEPARENT", "TRACESTATE"};

struct launcher {
    struct program program;
    GArray *idle_keepers; /* their sockets */
    int nursery;          /* its socket, or -1 */
    pid_t nursery_pid;
};

static errand_status cannot_start(int error) {
    return errand_fail(ERRAND_UNAVAILABLE, "cannot start a process: %s", g_strerror(error));
}

static bool open_sockets(int pair[2]) {
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0;
}

static errand_status start_nursery(struct launcher *launcher) {
    int pair[2];
    if (!open_sockets(pair))
        return cannot_start(errno);

    /* The nursery and its keepers leave every signal blocked for life. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        nursery_main(pair[1], &launcher->program);
    int error = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    close(pair[1]);
    if (pid < 0) {
        close(pair[0]);
        return cannot_start(error);
    }
    launcher->nursery = pair[0];
    launcher->nursery_pid = pid;
    return ERRAND_OK;
}

static void stop_nursery(struct launcher *launcher) {
    if (launcher->nursery < 0)
        return;
    shutdown(launcher->nursery, SHUT_RDWR); /* a fork of the host may hold a copy */
    close(launcher->nursery);
    launcher->nursery = -1;
    TEMP_FAILURE_RETRY(waitpid(launcher->nursery_pid, NULL, 0));
}

static errand_status ask_nursery(struct launcher *launcher, int socket) {
    if (message_send(launcher->nursery, "", 1, &socket, 1))
        return ERRAND_OK;
    if (errno != EPIPE && errno != ECONNRESET && launcher->nursery >= 0)
        return cannot_start(errno);
    stop_nursery(launcher); /* someone has killed it */
    errand_status status = start_nursery(launcher);
    if (status)
        return status;
    return message_send(launcher->nursery, "", 1, &socket, 1) ? ERRAND_OK : cannot_start(errno);
}

static errand_status start_keeper(struct launcher *launcher, int *keeper) {
    int pair[2];
    if (!open_sockets(pair))
        return cannot_start(errno);
    errand_status status = ask_nursery(launcher, pair[1]);
    close(pair[1]);
    if (status)
        close(pair[0]);
    else
        *keeper = pair[0];
    return status;
}

static void end_keeper(int keeper) {
    shutdown(keeper, SHUT_RDWR);
    close(keeper);
}

static void append_job_variables(GString *order, const errand_job *job) {
    char attempt[16];
    g_snprintf(attempt, sizeof attempt, "%d", errand_job_attempt(job));
    const char *key = errand_job_key(job);
    const char *values[JOB_VARIABLES] = {errand_job_id(job), attempt, key ? key : "",
                                         errand_job_traceparent(job), errand_job_tracestate(job)};
    for (int i = 0; i < JOB_VARIABLES; i++)
        if (values[i])
            g_string_append_printf(order, "%s=%.*s%c", job_variables[i], ERRAND_KEY_MAX, values[i],
                                   '\0');
}

static GString *order_create(const errand_job *job, const char *argument) {
    GString *order = g_string_sized_new(256);
    g_string_append_c(order, ORDER_RUN);
    if (job)
        append_job_variables(order, job);
    g_string_append_c(order, '\0');
    return g_string_append_c(g_string_append(order, argument ? argument : ""), '\0');
}

errand_status launcher_run(struct launcher *launcher, const int streams[STREAMS],
                           const errand_job *job, const char *argument, int *keeper) {
    g_autoptr(GString) order = order_create(job, argument);
    for (;;) {
        guint idle = launcher->idle_keepers->len;
        int socket = idle ? g_array_index(launcher->idle_keepers, int, idle - 1) : -1;
        g_array_set_size(launcher->idle_keepers, idle ? idle - 1 : 0);
        errand_status status = idle ? ERRAND_OK : start_keeper(launcher, &socket);
        if (status)
            return status;
        if (message_send(socket, order->str, order->len, streams, STREAMS)) {
            *keeper = socket;
            return ERRAND_OK;
        }
        int error = errno;
        close(socket);
        if (!idle)
            return cannot_start(error);
    }
}

void launcher_reuse(struct launcher *launcher, int keeper) {
    g_array_append_val(launcher->idle_keepers, keeper);
}

static char **environment_create(const struct handler_settings *handler) {
    char **environment = g_get_environ();
    environment = g_environ_setenv(environment, "ERRAND_QUEUE", handler->queue, true);
    if (handler->directory)
        environment = g_environ_setenv(environment, "PWD", handler->directory, true);
    for (int i = 0; i < JOB_VARIABLES; i++)
        environment = g_environ_unsetenv(environment, job_variables[i]);
    for (char **name = handler->hidden_variables; name && *name; name++)
        environment = g_environ_unsetenv(environment, *name);
    return g_renew(char *, environment, g_strv_length(environment) + JOB_VARIABLES + 1);
}

errand_status launcher_create(const struct handler_settings *handler, struct launcher **out) {
    if (handler->directory && !g_file_test(handler->directory, G_FILE_TEST_IS_DIR))
        return errand_fail(ERRAND_INVALID, "there is no directory %s", handler->directory);
    const char *name = handler->argv[0];
    char *path = g_find_program_in_path(name);
    if (!path)
        return errand_fail(ERRAND_INVALID, "cannot run %s: %s", name,
                           g_file_test(name, G_FILE_TEST_EXISTS)
                               ? (strchr(name, '/') ? "it is not executable"
                                                    : "it is not on the PATH; put ./ before it")
                               : "no such program");

    struct launcher *launcher = g_new(struct launcher, 1);
    *launcher = (struct launcher){.program = {path, handler->directory, handler->argv,
                                              .environment = environment_create(handler)},
                                  .idle_keepers = g_array_new(false, false, sizeof(int)),
                                  .nursery = -1};
    if (handler->kind == HANDLER_COMMAND)
        launcher->program.filled_argv = g_new0(char *, g_strv_length(handler->argv) + 1);
    errand_status status = start_nursery(launcher);
    if (status)
        launcher_destroy(launcher);
    else
        *out = launcher;
    return status;
}

void launcher_destroy(struct launcher *launcher) {
    if (!launcher)
        return;
    for (guint i = 0; i < launcher->idle_keepers->len; i++)
        end_keeper(g_array_index(launcher->idle_keepers, int, i));
    g_array_unref(launcher->idle_keepers);
    stop_nursery(launcher);
    g_free(launcher->program.path);
    g_free(launcher->program.filled_argv);
    g_strfreev(launcher->program.environment);
    g_free(launcher);
}
