/* A handler made of long-lived children, one for each call at a time, that speak protocol.h. */
#include "handlers/child.h"
#include "handlers/kinds.h"
#include "handlers/protocol.h"
#include "handlers/spares.h"
#include "job/report.h"
#include "text/format.h"

#include <string.h>

enum {
    QUOTED_MAX = 100 /* characters of a bad reply */
};

struct process {
    const struct settings *settings;
    const struct handler_settings *handler;
    struct launcher *launcher;
    struct spares children;
};

struct call {
    const struct process *process;
    struct child *child;
    struct pending pending;
    GString *request;
    size_t searched; /* this much of the child's output has no newline */
};

static void child_destroy(void *child) {
    child_finish(child);
    g_free(child);
}

static GString *request_create(const struct process *process, errand_job *const *jobs,
                               size_t count) {
    GString *request = g_string_sized_new(500);
    if (process->handler->batch > 1)
        protocol_append_batch(request, jobs, count);
    else
        protocol_append_job(request, jobs[0]);
    return g_string_append_c(request, '\n');
}

/* What the child wrote to standard error from `start` on, an event for each line. */
static void report_errors(const struct call *call, size_t start) {
    const GString *err = call->child->err;
    while (start < err->len) {
        const char *line = err->str + start;
        size_t size = strcspn(line, "\n");
        if (size > 0)
            report_job(call->process->settings, ERRAND_LEVEL_INFO, "stderr", call->pending.jobs[0],
                       "%.*s", (int)MIN(size, ERRAND_ERROR_MAX), line);
        start += size + 1;
    }
    child_trim_errors(call->child);
}

static errand_status take_replies(struct call *call) {
    GString *out = call->child->out;
    const char *line = out->str, *from = line + call->searched, *end = line + out->len, *newline;
    while ((newline = memchr(from, '\n', end - from))) {
        errand_status status = protocol_take_reply(&call->pending, line, newline - line);
        if (status) {
            g_autofree char *quoted = format_safe(line, newline - line, QUOTED_MAX);
            return errand_fail(status, "%s: %s", errand_last_error(), quoted);
        }
        line = from = newline + 1;
    }
    g_string_erase(out, 0, line - out->str);
    call->searched = out->len;
    if (out->len > REPLY_LINE_MAX)
        return errand_fail(ERRAND_TOO_LARGE, "a reply is over the limit of %d bytes for a line",
                           REPLY_LINE_MAX);
    return ERRAND_OK;
}

/* Until every job has an outcome, the child has ended, or it breaks the protocol. */
static errand_status converse(struct call *call) {
    struct child *child = call->child;
    child->unsent = call->request->str;
    child->unsent_size = call->request->len;
    g_string_truncate(child->err, 0);
    call->searched = 0;

    errand_status status = ERRAND_OK;
    pending_on_stop(&call->pending, child_stop, child);
    while (!status && call->pending.count > 0 && !child->ended) {
        size_t errors_before = child->err->len;
        child_step(child);
        report_errors(call, errors_before);
        status = take_replies(call);
    }
    pending_on_stop(&call->pending, NULL, NULL);
    return status;
}

/* It ended between jobs, so these are not to blame. */
static bool left_untouched(const struct call *call) {
    const struct child *child = call->child;
    return child->ended && !child->stopped &&
           child->unsent_size + child_unread(child) == call->request->len;
}

static errand_status converse_with_new_child(struct call *call) {
    struct child child;
    errand_status status = child_init(&child, call->process->launcher, NULL, NULL);
    if (status)
        return status;
    call->child = g_memdup2(&child, sizeof child);
    return converse(call);
}

static errand_status deliver(struct process *process, struct call *call) {
    while ((call->child = spares_take(&process->children))) {
        errand_status status = converse(call);
        if (status || !left_untouched(call))
            return status;
        child_destroy(call->child);
    }
    return converse_with_new_child(call);
}

static void fail_pending(struct call *call, errand_status status) {
    /* Another try would go the same way, but in a batch it is not known whose fault it is. */
    if ((status == ERRAND_UNSUPPORTED || status == ERRAND_TOO_LARGE) && call->pending.count == 1) {
        errand_job_give_up(call->pending.jobs[0], "%s", errand_last_error());
    } else if (status) {
        pending_retry(&call->pending, errand_last_error());
    } else if (call->pending.count > 0) {
        g_autofree char *end = child_describe_end(call->child);
        g_autofree char *error = g_strconcat("no reply; ", end, NULL);
        pending_retry(&call->pending, error);
    }
}

static void run(errand_job *const *jobs, size_t count, void *state) {
    struct process *process = state;
    g_autoptr(GString) request = request_create(process, jobs, count);
    struct call call = {.process = process, .request = request};
    pending_init(&call.pending, jobs, count);
    errand_status status = deliver(process, &call);
    fail_pending(&call, status);
    pending_finish(&call.pending);

    struct child *child = call.child;
    if (!child)
        return;
    if (status || child->stopped || child->ended || child->unsent_size > 0) {
        child_stop(child);
        child_destroy(child);
    } else {
        spares_put(&process->children, child);
    }
}

static void destroy(void *state) {
    struct process *process = state;
    /* All at once, so that their grace periods overlap. */
    for (guint i = 0; i < process->children.items->len; i++)
        child_dismiss(process->children.items->pdata[i]);
    spares_finish(&process->children, child_destroy);
    launcher_destroy(process->launcher);
    g_free(process);
}

errand_status process_open(const struct settings *settings, const struct handler_settings *handler,
                           struct runner *out) {
    struct launcher *launcher;
    errand_status status = launcher_create(handler, &launcher);
    if (status)
        return status;
    struct process *process = g_new(struct process, 1);
    *process = (struct process){.settings = settings, .handler = handler, .launcher = launcher};
    spares_init(&process->children);
    *out = (struct runner){run, destroy, process};
    return ERRAND_OK;
}
