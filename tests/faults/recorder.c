/* The handler under test as a plugin, with the behaviours that only code in the worker can have. */
#include "recorder.h"

#include <errand/job.h>

#include <signal.h>

/* The run that finds ./freeze stops its whole worker. If the harness has seen a successor run the
 * job by the time it is woken, it gives up, which must change nothing. */
static bool freeze_and_be_overtaken(const struct run *run) {
    if (is_flagged("too-late", run, "{\"n\":") || unlink("freeze") != 0)
        return false;
    record(run, "running", steady_us());
    raise(SIGSTOP);
    return is_flagged("overtaken", run, "{\"n\":");
}

static bool should_stop(void *job) {
    return errand_job_should_stop(job);
}

errand_outcome errand_plugin_handle(errand_job *job, void *context) {
    (void)context;
    struct run run = {.payload = errand_job_payload(job),
                      .id = errand_job_id(job),
                      .worker = getpid(),
                      .attempt = errand_job_attempt(job),
                      .should_stop = should_stop,
                      .context = job,
                      .start_us = steady_us()};
    if (is_told(&run, "\"stubborn\""))
        run.should_stop = NULL;
    if (is_told(&run, "\"crash\"")) {
        record(&run, "crash", steady_us());
        abort();
    }
    if (is_told(&run, "\"freeze\"") && freeze_and_be_overtaken(&run)) {
        record(&run, "stale", steady_us());
        return errand_job_give_up(job, "stale");
    }
    return behave(&run) ? ERRAND_DONE : errand_job_retry(job, "as it was told");
}

errand_status errand_plugin_open(const char *handler, void **context) {
    (void)handler, (void)context;
    return open_runs() ? ERRAND_OK : errand_fail(ERRAND_UNAVAILABLE, "cannot open ./runs");
}
