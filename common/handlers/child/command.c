/* A handler that runs a program for each job. */
#include "handlers/child/arguments.h"
#include "handlers/child/child.h"
#include "handlers/child/excerpt.h"
#include "handlers/kinds.h"
#include "job/job.h"

#include <errno.h>
#include <sysexits.h>

struct command {
    struct runner_setup setup;
    struct launcher *launcher;
    bool takes_payload;
};

struct run {
    struct child child;
    struct call *call;
    GString *result; /* it stops growing once it is over the limit */
};

static void on_started(struct child *child) {
    struct call *call = ((struct run *)child)->call;
    call->events->reached(call);
}

static void on_output(struct child *child, const char *bytes, size_t size) {
    GString *result = ((struct run *)child)->result;
    if (result->len <= ERRAND_RESULT_MAX)
        g_string_append_len(result, bytes, (gssize)size);
    excerpt_add(child->output_excerpt, bytes, size);
}

static void conclude(struct run *run, errand_job *job) {
    const struct child *child = &run->child;
    if (child->report.was_terminated)
        job_stop(job, STOP_RELEASE);
    /* Many programs exit with 0 on SIGTERM, with their work half done. */
    if (!child->stopped && child_exited_with(child, EX_OK)) {
        errand_job_done(job, run->result->str, run->result->len);
        return;
    }
    g_autofree char *error = child_describe_end(child);
    bool is_too_long = !child->started && child->reported && child->report.value == E2BIG;
    if (is_too_long || (!child->stopped && child_exited_with(child, EX_DATAERR)))
        errand_job_give_up(job, "%s", error);
    else if (child->started)
        errand_job_retry(job, "%s", error);
    else
        run->call->unreached = g_steal_pointer(&error);
}

static void on_ended(struct child *child) {
    struct run *run = (struct run *)child;
    struct call *call = run->call;
    errand_job_on_stop(call->jobs[0], NULL, NULL);
    conclude(run, call->jobs[0]);
    child_finish(child);
    g_string_free(run->result, true);
    g_free(run);
    call->events->complete(call);
}

static bool start(struct call *call, void *state) {
    static const struct child_events events = {on_started, on_output, on_ended};
    const struct command *command = state;
    errand_job *job = call->jobs[0];
    const char *payload = job->submitted.payload;
    if (command->takes_payload &&
        arguments_check_payload(command->setup.handler->argv, payload, job->submitted.size)) {
        errand_job_give_up(job, "%s", errand_last_error());
        return true;
    }

    struct run *run = g_new(struct run, 1);
    *run = (struct run){{&command->setup, command->launcher, &events, job, .closes_input = true},
                        .call = call};
    if (child_start(&run->child, job, command->takes_payload ? payload : NULL)) {
        call->unreached = g_strdup(errand_last_error());
        g_free(run);
        return true;
    }
    run->result = g_string_new(NULL);
    child_send(&run->child, payload, job->submitted.size);
    errand_job_on_stop(job, child_stop, &run->child);
    return false;
}

static void destroy(void *state) {
    struct command *command = state;
    launcher_destroy(command->launcher);
    g_free(command);
}

errand_status command_open(struct runner_setup setup, struct runner *out) {
    char *const *argv = setup.handler->argv;
    if (setup.handler->batch > 1)
        return errand_fail(ERRAND_INVALID, "a command has one exit status, so it cannot take a "
                                           "batch; a process, url or plugin can");
    struct command command = {.setup = setup};
    for (size_t i = 0; argv[i]; i++)
        command.takes_payload |= argument_takes_payload(argv[i]);
    errand_status status = arguments_check_scripts(argv);
    if (status || (status = arguments_check_payload(argv, "", 0) ? ERRAND_INVALID : ERRAND_OK) ||
        (status = launcher_create(setup.handler, &command.launcher)))
        return status;
    *out = (struct runner){true, start, destroy, g_memdup2(&command, sizeof command)};
    return ERRAND_OK;
}
