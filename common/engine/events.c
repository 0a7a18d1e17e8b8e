#include "engine/events.h"

#include "job/report.h"

static void tell(const struct settings *settings, const errand_job *job) {
    double wait_s = (job->attempt.verdict.due_ms - job->attempt.finished_ms) / 1000.0;
    switch (job->attempt.verdict.kind) {
    case VERDICT_DONE:
        if (job->attempt.result_is_dropped)
            report_job(settings, ERRAND_LEVEL_INFO, "result", job,
                       "it is over the limit of %d bytes, and is not kept", ERRAND_RESULT_MAX);
        report_job(settings, ERRAND_LEVEL_DEBUG, "done", job, "in %.3f s",
                   job->attempt.run_ns / 1e9);
        break;
    case VERDICT_RETRY:
        if (job->attempt.verdict.attempts == job->attempts_spent)
            report_job(settings, ERRAND_LEVEL_INFO, "postponed", job, "for %.1f s", wait_s);
        else
            report_job(settings, ERRAND_LEVEL_WARNING, "retry", job, "in %.1f s: %s", wait_s,
                       job->attempt.output);
        break;
    case VERDICT_DEAD:
        report_job(settings, ERRAND_LEVEL_ERROR, "dead", job, "%s", job->attempt.output);
        break;
    case VERDICT_CANCELLED:
        report_job(settings, ERRAND_LEVEL_WARNING, "cancelled", job, "%s", job->attempt.output);
        break;
    case VERDICT_RELEASE:
        if (job->attempt.ran || job->attempt.abandoned)
            report_job(settings, ERRAND_LEVEL_WARNING, "released", job,
                       "interrupted, with no attempt spent");
        break;
    }
}

void events_tell(const struct settings *settings, const struct job_list *jobs) {
    for (const errand_job *job = jobs->first; job && settings->listener; job = job->next)
        tell(settings, job);
}
