#include "handlers/child/child.h"

#include "handlers/child/excerpt.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
    LAST_READS = 32, /* more than a pipe holds; a writer is left only if the keeper was killed */
};

static void close_end(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Closing alone leaves it watched while any fork of this process holds a copy. */
static void close_watch(const struct child *child, struct watch *watch) {
    loop_watch(child->setup->loop, watch, 0);
    close_end(&watch->fd);
}

static void close_input(struct child *child) {
    child->unsent_size = 0;
    close_watch(child, &child->input);
    close_end(&child->input_reader);
}

static void close_pipes(struct child *child) {
    close_input(child);
    close_watch(child, &child->output);
    close_watch(child, &child->errors);
}

static void write_input(struct watch *input, G_GNUC_UNUSED uint32_t events) {
    struct child *child = OWNER(input, struct child, input);
    ssize_t written = write(input->fd, child->unsent, child->unsent_size);
    if (written > 0) {
        child->unsent += written;
        child->unsent_size -= written;
    }
    if (child->unsent_size == 0 && child->closes_input)
        close_input(child);
    else if (!loop_watch(child->setup->loop, input, child->unsent_size > 0 ? EPOLLOUT : 0))
        child_stop(child);
}

void child_send(struct child *child, const char *bytes, size_t size) {
    child->unsent = bytes;
    child->unsent_size = size;
    write_input(&child->input, 0);
}

size_t child_unread(const struct child *child) {
    int size = 0;
    ioctl(child->input_reader, FIONREAD, &size);
    return child->unsent_size + size;
}

void child_log(struct child *child, const char *stream, const char *line, size_t size) {
    chatter_log(&child->chatter, child->job, stream, line, size);
}

static void log_error_line(struct line_reader *reader, const char *line, size_t size,
                           G_GNUC_UNUSED bool is_cut) {
    child_log(OWNER(reader, struct child, error_lines), "stderr", line, size);
}

/* Returns whether there was anything. */
static bool read_stream(struct child *child, struct watch *stream) {
    char buffer[READ_SIZE];
    ssize_t size = stream->fd < 0 ? -1 : read(stream->fd, buffer, sizeof buffer);
    if (size == 0) {
        close_watch(child, stream);
    } else if (size > 0 && stream == &child->output) {
        child->events->output(child, buffer, size);
    } else if (size > 0) {
        excerpt_add(child->error_excerpt, buffer, size);
        line_reader_add(&child->error_lines, buffer, size);
    }
    return size > 0;
}

static void read_output(struct watch *output, G_GNUC_UNUSED uint32_t events) {
    read_stream(OWNER(output, struct child, output), output);
}

static void read_errors(struct watch *errors, G_GNUC_UNUSED uint32_t events) {
    read_stream(OWNER(errors, struct child, errors), errors);
}

static void read_report(struct watch *keeper, G_GNUC_UNUSED uint32_t events) {
    struct child *child = OWNER(keeper, struct child, keeper);
    child->reported =
        read(keeper->fd, &child->report, sizeof child->report) == sizeof child->report;
    if (child->reported && child->report.kind == REPORT_STARTED) {
        child->started = true;
        if (child->events->started)
            child->events->started(child);
        return;
    }
    if (child->report.was_terminated)
        child->stopped = true;
    for (int i = 0; i < LAST_READS && read_stream(child, &child->errors); i++)
        continue;
    line_reader_finish(&child->error_lines);
    for (int i = 0; i < LAST_READS && read_stream(child, &child->output); i++)
        continue;
    child->events->ended(child);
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

errand_status child_start(struct child *child, const errand_job *job, const char *argument) {
    struct loop *loop = child->setup->loop;
    child->keeper = (struct watch){read_report, .fd = -1};
    child->input = (struct watch){write_input, .fd = -1};
    child->output = (struct watch){read_output, .fd = -1};
    child->errors = (struct watch){read_errors, .fd = -1};
    child->input_reader = -1;
    int streams[STREAMS] = {-1, -1, -1};
    bool opened = open_pipe(&child->input_reader, &child->input.fd, &child->input.fd) &&
                  open_pipe(&child->output.fd, &streams[STDOUT_FILENO], &child->output.fd) &&
                  open_pipe(&child->errors.fd, &streams[STDERR_FILENO], &child->errors.fd) &&
                  loop_watch(loop, &child->output, EPOLLIN) &&
                  loop_watch(loop, &child->errors, EPOLLIN);
    streams[STDIN_FILENO] = child->input_reader;
    errand_status status =
        opened ? launcher_run(child->launcher, streams, job, argument, &child->keeper.fd)
               : errand_fail(ERRAND_UNAVAILABLE, "cannot make a pipe: %s", g_strerror(errno));
    if (!status && !loop_watch(loop, &child->keeper, EPOLLIN))
        status = errand_fail(ERRAND_UNAVAILABLE, "cannot watch a child: %s", g_strerror(errno));
    close_end(&streams[STDOUT_FILENO]);
    close_end(&streams[STDERR_FILENO]);
    if (status) {
        close_pipes(child);
        close_end(&child->keeper.fd);
        return status;
    }
    child->error_lines = (struct line_reader){log_error_line, .limit = ERRAND_ERROR_MAX};
    chatter_init(&child->chatter, child->setup);
    child->output_excerpt = g_string_new(NULL);
    child->error_excerpt = g_string_new(NULL);
    loop_hold(loop);
    return ERRAND_OK;
}

void child_finish(struct child *child) {
    chatter_finish(&child->chatter);
    loop_watch(child->setup->loop, &child->keeper, 0);
    if (child->reported)
        launcher_reuse(child->launcher, child->keeper.fd);
    else
        close(child->keeper.fd);
    close_pipes(child);
    g_string_free(child->output_excerpt, true);
    g_string_free(child->error_excerpt, true);
    loop_release(child->setup->loop);
}

static void send_order(const struct child *child, char order) {
    send(child->keeper.fd, &order, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void child_stop(void *child) {
    ((struct child *)child)->stopped = true;
    send_order(child, ORDER_STOP);
}

void child_dismiss(struct child *child) {
    close_input(child);
    send_order(child, ORDER_LINGER);
}
