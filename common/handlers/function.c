/* Handlers that are C functions. */
#include "handlers/handlers.h"
#include "job/job.h"

struct function {
    errand_handler one;
    errand_batch_handler many;
    void *context;
};

static void record(errand_job *job, errand_outcome returned) {
    /* A failure that the handler recorded stands, even if it goes on to return ERRAND_DONE. */
    if (returned == ERRAND_RETRY || returned == ERRAND_GIVE_UP)
        job->attempt.outcome = returned;
    else if ((int)returned >= ERRAND_FAILED && (int)returned <= ERRAND_UNAVAILABLE)
        errand_job_retry(job, "%s", errand_last_error());
    else if (returned != ERRAND_DONE)
        errand_job_give_up(job, "the handler returned %d, which is no outcome", (int)returned);
}

static bool run_each(struct call *call, void *state) {
    const struct function *function = state;
    for (size_t i = 0; i < call->count; i++)
        record(call->jobs[i], function->one(call->jobs[i], function->context));
    return true;
}

/* A handler that was told to stop may have returned early, so its silence is no success. */
static bool run_together(struct call *call, void *state) {
    const struct function *function = state;
    function->many(call->jobs, call->count, function->context);
    bool was_told = false;
    for (size_t i = 0; i < call->count; i++)
        was_told |= call->jobs[i]->attempt.handler_knows_of_stop;
    for (size_t i = 0; was_told && i < call->count; i++)
        if (!call->jobs[i]->attempt.concluded)
            errand_job_postpone(call->jobs[i], 0);
    return true;
}

static struct runner runner_for(bool (*start)(struct call *, void *), struct function function) {
    return (struct runner){.start = start, g_free, g_memdup2(&function, sizeof function)};
}

struct runner runner_for_function(errand_handler function, void *context) {
    return runner_for(run_each, (struct function){.one = function, .context = context});
}

struct runner runner_for_batch_function(errand_batch_handler function, void *context) {
    return runner_for(run_together, (struct function){.many = function, .context = context});
}
