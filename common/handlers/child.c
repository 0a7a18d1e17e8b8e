#include "handlers/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
    ERROR_TAIL = ERRAND_ERROR_MAX - 200, /* leaves room to say how it ended */
};

static void close_end(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static bool watch(const struct child *child, int fd, uint32_t events) {
    struct epoll_event event = {.events = events, .data.fd = fd};
    return epoll_ctl(child->watcher, EPOLL_CTL_ADD, fd, &event) == 0;
}

/* Closing alone leaves it watched while any fork of this process holds a copy. */
static void close_watched(const struct child *child, int *fd) {
    if (*fd >= 0)
        epoll_ctl(child->watcher, EPOLL_CTL_DEL, *fd, NULL);
    close_end(fd);
}

static void close_all(struct child *child) {
    close_end(&child->watcher);
    close_end(&child->input);
    close_end(&child->input_reader);
    close_end(&child->output);
    close_end(&child->errors);
}

/* Only our end is non-blocking. */
static bool open_pipe(int *reader, int *writer, const int *ours) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *reader = ends[0];
    *writer = ends[1];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

errand_status child_init(struct child *child, struct launcher *launcher, const errand_job *job,
                         const char *argument) {
    struct child new = {
        .launcher = launcher, .input = -1, .output = -1, .errors = -1, .input_reader = -1};
    int streams[STREAMS] = {-1, -1, -1};
    bool opened = (new.watcher = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
                  open_pipe(&new.input_reader, &new.input, &new.input) &&
                  open_pipe(&new.output, &streams[STDOUT_FILENO], &new.output) &&
                  open_pipe(&new.errors, &streams[STDERR_FILENO], &new.errors) &&
                  watch(&new, new.output, EPOLLIN) && watch(&new, new.errors, EPOLLIN);
    streams[STDIN_FILENO] = new.input_reader;
    errand_status status =
        opened ? launcher_run(launcher, streams, job, argument, &new.keeper)
               : errand_fail(ERRAND_UNAVAILABLE, "cannot make a pipe: %s", g_strerror(errno));
    if (!status && !watch(&new, new.keeper, EPOLLIN)) {
        status = errand_fail(ERRAND_UNAVAILABLE, "cannot watch a child: %s", g_strerror(errno));
        close(new.keeper);
    }
    close_end(&streams[STDOUT_FILENO]);
    close_end(&streams[STDERR_FILENO]);
    if (status) {
        close_all(&new);
        return status;
    }
    new.out = g_string_new(NULL);
    new.err = g_string_new(NULL);
    *child = new;
    return ERRAND_OK;
}

static void write_input(struct child *child) {
    ssize_t written = write(child->input, child->unsent, child->unsent_size);
    if (written > 0) {
        child->unsent += written;
        child->unsent_size -= written;
    }
}

/* Returns whether there was anything. */
static bool read_into(const struct child *child, GString *text, int *fd) {
    char buffer[READ_SIZE];
    ssize_t size = read(*fd, buffer, sizeof buffer);
    if (size > 0)
        g_string_append_len(text, buffer, size);
    else if (size == 0)
        close_watched(child, fd);
    return size > 0;
}

static void read_report(struct child *child) {
    ssize_t size = TEMP_FAILURE_RETRY(read(child->keeper, &child->status, sizeof child->status));
    child->reported = size == sizeof child->status;
    child->ended = true;
}

static void await_room_or_events(const struct child *child) {
    struct pollfd either[] = {{.fd = child->input, .events = POLLOUT},
                              {.fd = child->watcher, .events = POLLIN}};
    poll(either, G_N_ELEMENTS(either), -1);
}

void child_step(struct child *child) {
    if (child->unsent_size > 0) {
        write_input(child);
        if (child->unsent_size == 0)
            return;
        await_room_or_events(child);
    }
    /* Output written before the report is among the events if the report is. */
    struct epoll_event events[STREAMS];
    int count = epoll_wait(child->watcher, events, STREAMS, child->unsent_size > 0 ? 0 : -1);
    bool has_report = false, had_output = false;
    for (int i = 0; i < count; i++) {
        if (events[i].data.fd == child->output)
            had_output |= read_into(child, child->out, &child->output);
        else if (events[i].data.fd == child->errors)
            had_output |= read_into(child, child->err, &child->errors);
        else
            has_report = true;
    }
    if (has_report && !had_output)
        read_report(child);
}

void child_close_input(struct child *child) {
    child->unsent_size = 0;
    close_end(&child->input);
    close_end(&child->input_reader);
}

size_t child_unread(const struct child *child) {
    int size = 0;
    ioctl(child->input_reader, FIONREAD, &size);
    return size;
}

static void send_order(const struct child *child, char order) {
    send(child->keeper, &order, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void child_stop(void *child) {
    ((struct child *)child)->stopped = true;
    send_order(child, ORDER_STOP);
}

void child_dismiss(struct child *child) {
    child_close_input(child);
    send_order(child, ORDER_LINGER);
}

void child_finish(struct child *child) {
    if (!child->ended)
        child_dismiss(child);
    while (!child->ended) {
        g_string_truncate(child->out, 0);
        g_string_truncate(child->err, 0);
        child_step(child);
    }
    if (child->reported)
        launcher_reuse(child->launcher, child->keeper);
    else
        close(child->keeper);
    close_all(child);
    g_string_free(child->out, true);
    g_string_free(child->err, true);
}

void child_trim_errors(struct child *child) {
    if (child->err->len > ERROR_TAIL)
        g_string_erase(child->err, 0, (gssize)child->err->len - ERROR_TAIL);
}

char *child_describe_end(struct child *child) {
    child_trim_errors(child);
    g_autofree char *tail = g_utf8_make_valid(child->err->str, (gssize)child->err->len);
    const char *text = g_strstrip(tail);
    while (strlen(text) > ERROR_TAIL) /* it grew where bytes were replaced */
        text = g_utf8_next_char(text);
    const char *colon = *text ? ": " : "";

    if (!child->reported)
        return g_strdup_printf("its process was killed or could not be forked%s%s", colon, text);
    if (WIFSIGNALED(child->status))
        return g_strdup_printf("killed by signal %d (%s)%s%s", WTERMSIG(child->status),
                               g_strsignal(WTERMSIG(child->status)), colon, text);
    return g_strdup_printf("exit status %d%s%s", WEXITSTATUS(child->status), colon, text);
}
