#include "engine/decide.h"

#include "job/error.h"

#include <string.h>

static const double JITTER = 1.25;

/* Doubles with each attempt. Jitter stays between `initial` and `max`, and is left at `max` too, so
 * that jobs which failed together do not come back together. */
static int64_t backoff_ms(const struct handler_settings *handler, int attempts, double random) {
    double initial = handler->backoff_initial_ms;
    double doubled = initial * (double)(INT64_C(1) << MIN(attempts - 1, 62));
    double longest = MIN(doubled * JITTER, MIN(handler->backoff_max_ms, DELAY_MAX_MS));
    double shortest = MIN(MAX(longest / JITTER, initial), longest);
    return (int64_t)(shortest + (longest - shortest) * random);
}

struct verdict decide(const errand_job *job, const struct handler_settings *handler, int64_t now_ms,
                      double random) {
    enum stop_reason stop = job->attempt.stop;
    int unspent = job->attempts_spent;
    int spent = job->attempts_spent + 1;

    if (job->attempt.ran && job->attempt.outcome == ERRAND_DONE)
        return (struct verdict){VERDICT_DONE, spent, 0};
    if (stop == STOP_CANCEL)
        return (struct verdict){VERDICT_CANCELLED, job->attempt.ran ? spent : unspent, 0};
    if (job->crashes >= CRASHES_MAX)
        return (struct verdict){VERDICT_DEAD, spent, 0};
    if (!job->attempt.ran || stop == STOP_RELEASE)
        return (struct verdict){VERDICT_RELEASE, unspent, 0};

    /* now_ms is rounded down, so one more keeps the retry from being early. */
    int64_t after_ms = now_ms + 1;
    if (job->attempt.postponed && stop == STOP_NONE)
        return (struct verdict){VERDICT_RETRY, unspent, after_ms + job->attempt.postponed_ms};
    bool gave_up = job->attempt.outcome == ERRAND_GIVE_UP && stop == STOP_NONE;
    if (gave_up || spent >= handler->max_attempts)
        return (struct verdict){VERDICT_DEAD, spent, 0};
    int64_t wait_ms = backoff_ms(handler, spent, random);
    if (job->submitted.backoff_max_ms)
        wait_ms = MIN(wait_ms, job->submitted.backoff_max_ms);
    wait_ms = MAX(wait_ms, job->attempt.postponed_ms);
    return (struct verdict){VERDICT_RETRY, spent, after_ms + wait_ms};
}

static char *own_account(const errand_job *job, const struct handler_settings *handler) {
    if (job->attempt.verdict.kind == VERDICT_CANCELLED)
        return job->attempt.output && !job->attempt.ran ? NULL : g_strdup("cancelled");
    if (job->crashes >= CRASHES_MAX)
        return g_strdup_printf("crashed the worker %d times", job->crashes);
    if (job->attempt.stop == STOP_TIMEOUT)
        return g_strdup_printf("timed out after %g s%s%s", handler->timeout_ms / 1000.0,
                               job->attempt.output ? ": " : "",
                               job->attempt.output ? job->attempt.output : "");
    if (job->attempt.output_size == 0 && !job->attempt.postponed)
        return g_strdup(job->attempt.outcome == ERRAND_GIVE_UP ? "the handler gave up"
                                                               : "the handler failed");
    return NULL;
}

void explain_failure(errand_job *job, const struct handler_settings *handler) {
    if (job->attempt.verdict.kind == VERDICT_DONE || job->attempt.verdict.kind == VERDICT_RELEASE)
        return;
    g_autofree char *error = own_account(job, handler);
    if (!error)
        return;
    g_free(job->attempt.output);
    job->attempt.output = error_shorten(error, strlen(error), ERRAND_ERROR_MAX);
    job->attempt.output_size = strlen(job->attempt.output);
}
