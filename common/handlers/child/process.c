/* A handler made of long-lived children, one for each call at a time, that speak protocol.h. */
#include "handlers/child/child.h"
#include "handlers/child/excerpt.h"
#include "handlers/kinds.h"
#include "handlers/protocol.h"
#include "job/clock.h"
#include "job/job.h"
#include "job/report.h"

/* Nothing tells the writer of a pipe that it has been read, so a new child is looked at this often.
 */
enum { BOOT_CHECK_MS = 10, REQUEST_KEPT_MAX = 64 << 10 };

struct process {
    struct runner_setup setup;
    struct launcher *launcher;
    GQueue idle;
    int children;
    bool is_closing, has_warned;
};

/* A child, and the call that it has. */
struct server {
    struct child child;
    struct process *process;
    struct line_reader lines;
    GList in_idle; /* its `data` is set while it is there */
    struct timer boot_check;
    bool is_booting; /* it has read nothing yet */
    bool has_replied;

    struct call *call; /* or NULL */
    struct pending pending;
    GString *request;
};

static bool start(struct call *call, void *state);

static bool has_read_nothing(const struct server *server) {
    return child_unread(&server->child) == server->request->len;
}

static void note_booted(struct server *server) {
    server->is_booting = false;
    loop_clear_timer(&server->boot_check);
    server->call->events->reached(server->call);
}

static void check_boot(struct timer *timer) {
    struct server *server = OWNER(timer, struct server, boot_check);
    if (has_read_nothing(server))
        loop_set_timer(server->process->setup.loop, timer, clock_steady_ms() + BOOT_CHECK_MS);
    else
        note_booted(server);
}

static struct call *take_call(struct server *server) {
    pending_on_stop(&server->pending, NULL, NULL);
    pending_finish(&server->pending);
    loop_clear_timer(&server->boot_check);
    server->child.job = NULL;
    return g_steal_pointer(&server->call);
}

static void warn_once(struct server *server, const errand_job *job, const char *warning) {
    struct process *process = server->process;
    if (!process->has_warned)
        report_job(process->setup.settings, ERRAND_LEVEL_WARNING, "reply", job, "%s", warning);
    process->has_warned = true;
}

static void take_chatter(struct child *child, const char *start, const char *end) {
    if (start == end)
        return;
    child_log(child, "stdout", start, end - start);
    excerpt_add(child->output_excerpt, start, end - start);
    excerpt_add(child->output_excerpt, "\n", 1);
}

static void take_line(struct line_reader *reader, const char *line, size_t size, bool is_cut) {
    struct server *server = OWNER(reader, struct server, lines);
    struct reply reply;
    errand_job *job = protocol_match(&server->pending, &reply, line, size, is_cut);
    bool is_reply = job && reply_is_meant(&reply);
    take_chatter(&server->child, line, is_reply ? reply.start : line + size);
    if (is_reply)
        take_chatter(&server->child, reply.end, line + size);
    if (job && !is_reply)
        warn_once(server, job,
                  "a line has this job's id, but is logged and not taken as its reply: a reply has "
                  "result, error, give_up or retry_after, or nothing but the id");
    else if (job && protocol_apply(&server->pending, job, &reply))
        warn_once(server, job, errand_last_error());
}

static void on_output(struct child *child, const char *bytes, size_t size) {
    struct server *server = (struct server *)child;
    line_reader_add(&server->lines, bytes, size);
    if (!server->call || server->pending.count > 0)
        return;
    struct call *call = take_call(server);
    server->is_booting = false;
    server->has_replied = true;
    if (child->stopped || child->unsent_size > 0) {
        child_dismiss(child);
        child_stop(child);
    } else {
        if (server->request->len > REQUEST_KEPT_MAX)
            g_string_free(g_steal_pointer(&server->request), true);
        server->in_idle.data = server;
        g_queue_push_head_link(&server->process->idle, &server->in_idle);
    }
    call->events->complete(call);
}

static void free_if_unused(struct process *process) {
    if (!process->is_closing || process->children > 0)
        return;
    launcher_destroy(process->launcher);
    g_free(process);
}

/* For a child that has ended during a call. Returns whether another child should have the call. */
static bool conclude(struct server *server) {
    const struct child *child = &server->child;
    if (server->pending.count == 0)
        return false;
    g_autofree char *end = child_describe_end(child);
    if (child->report.was_terminated)
        for (size_t i = 0; i < server->pending.count; i++)
            job_stop(server->pending.jobs[i], STOP_RELEASE);
    /* Node reads ahead, so a child that had meant to exit between jobs may have taken the next. */
    if (server->has_replied && !child->stopped && child_exited_with(child, EXIT_SUCCESS) &&
        server->pending.count == server->call->count)
        return true;
    if (!has_read_nothing(server)) {
        g_autofree char *error = g_strconcat("no reply; ", end, NULL);
        pending_retry(&server->pending, error);
    } else if (server->is_booting || child->stopped) {
        const char *prefix = child->started ? "it read no job; " : "";
        server->call->unreached = g_strconcat(prefix, end, NULL);
    } else {
        return true; /* a child may exit between jobs */
    }
    return false;
}

static void on_ended(struct child *child) {
    struct server *server = (struct server *)child;
    struct process *process = server->process;
    line_reader_finish(&server->lines);
    bool starts_again = conclude(server);
    struct call *call = take_call(server);
    if (server->in_idle.data)
        g_queue_unlink(&process->idle, &server->in_idle);
    child_finish(child);
    if (server->request)
        g_string_free(server->request, true);
    g_free(server);
    process->children--;

    if (!call)
        free_if_unused(process);
    else if (!starts_again || start(call, process))
        call->events->complete(call);
}

static struct server *server_create(struct process *process) {
    static const struct child_events events = {.output = on_output, .ended = on_ended};
    struct server *server = g_new(struct server, 1);
    *server = (struct server){{&process->setup, process->launcher, .events = &events},
                              process,
                              .lines = {take_line, .limit = REPLY_LINE_MAX},
                              .boot_check.on_time = check_boot,
                              .is_booting = true};
    if (child_start(&server->child, NULL, NULL)) {
        g_free(server);
        return NULL;
    }
    process->children++;
    return server;
}

static struct server *take_idle(struct process *process) {
    GList *link = g_queue_pop_head_link(&process->idle);
    return link ? g_steal_pointer(&link->data) : NULL;
}

static void send_request(struct server *server, const struct call *call) {
    GString *request = server->request =
        server->request ? g_string_truncate(server->request, 0) : g_string_new(NULL);
    if (server->process->setup.handler->batch > 1)
        protocol_append_batch(request, call->jobs, call->count);
    else
        protocol_append_job(request, call->jobs[0]);
    g_string_append_c(request, '\n');
    child_send(&server->child, request->str, request->len);
}

static bool start(struct call *call, void *state) {
    struct process *process = state;
    struct server *server = take_idle(process);
    if (!server && !(server = server_create(process))) {
        call->unreached = g_strdup(errand_last_error());
        return true;
    }
    struct child *child = &server->child;
    server->call = call;
    child->job = call->jobs[0];
    g_string_truncate(child->output_excerpt, 0);
    g_string_truncate(child->error_excerpt, 0);
    pending_init(&server->pending, call->jobs, call->count);
    send_request(server, call);
    pending_on_stop(&server->pending, child_stop, child);
    if (server->is_booting) {
        call->events->booting(call);
        check_boot(&server->boot_check);
    } else {
        call->events->reached(call);
    }
    return false;
}

static void destroy(void *state) {
    struct process *process = state;
    process->is_closing = true;
    for (struct server *server; (server = take_idle(process));)
        child_dismiss(&server->child);
    free_if_unused(process);
}

errand_status process_open(struct runner_setup setup, struct runner *out) {
    struct process process = {.setup = setup};
    errand_status status = launcher_create(setup.handler, &process.launcher);
    if (!status)
        *out = (struct runner){true, start, destroy, g_memdup2(&process, sizeof process)};
    return status;
}
