#include "engine/station.h"

#include "engine/admission.h"
#include "engine/decide.h"
#include "engine/limits.h"

/* How long a batch that is not full waits for more jobs. */
enum { FILL_MS = 10 };

static bool must_not_start(const errand_job *job) {
    return job->attempt.withdrawn || job->attempt.stop != STOP_NONE || job->crashes >= CRASHES_MAX;
}

static void count_out(struct station *station, const errand_job *job) {
    station->unstarted--;
    station->unstarted_bytes -= job->submitted.size;
}

static void hand_to_dispatcher(struct station *station, errand_job *job) {
    struct engine *engine = station->engine;
    admission_count_out(station, job);
    station->held--;
    engine->held--;
    job_list_push(&engine->finished, job);
}

/* These wait behind a job that is going back, so they go back as they are. */
static void release_all(struct station *station, struct job_list *jobs) {
    for (errand_job *job; (job = job_list_pop(jobs));) {
        count_out(station, job);
        job->attempt.verdict = (struct verdict){VERDICT_RELEASE, job->attempts_spent, 0};
        hand_to_dispatcher(station, job);
    }
}

void station_receive(struct station *station, struct job_list *jobs, int64_t now_ms) {
    if (jobs->count == 0)
        return;
    if (station->settings->batch > 1 && station->unstarted == 0)
        station->fill_by_ms = now_ms + FILL_MS;
    station->progress_ms = now_ms;
    station->engine->held += jobs->count;
    station->held += jobs->count;
    station->unstarted += jobs->count;
    struct job_list released = {0};
    for (errand_job *job; (job = job_list_pop(jobs));) {
        job->attempt.station = station;
        job->attempt.claimed_ms = now_ms;
        station->unstarted_bytes += job->submitted.size;
        lanes_enter(&station->lanes, job, &station->ready, &released);
    }
    release_all(station, &released);
}

void station_hold(struct station *station, errand_job *job) {
    job->attempt.station = station;
    station->held++;
    station->engine->held++;
}

/* Of a claimed job and an admitted one, the one that has been due for longer. */
static errand_job *take_next(struct station *station, int64_t now_ms) {
    errand_job *claimed = station->ready.first;
    if (station_may_take_admitted(station) &&
        (!claimed || station->admitted.first->due_ms < claimed->due_ms))
        return job_list_pop(&station->admitted);
    if (!claimed)
        return NULL;
    count_out(station, job_list_pop(&station->ready));
    if (station->engine->has_backlog && now_ms - claimed->attempt.claimed_ms > CLAIM_TRUSTED_MS)
        claimed->attempt.withdrawn = true;
    return claimed;
}

size_t station_take(struct station *station, errand_job **jobs, size_t room, int64_t now_ms) {
    size_t count = 0;
    for (errand_job *job; count < room && (job = take_next(station, now_ms));) {
        if (must_not_start(job))
            station_skip(station, job);
        else
            jobs[count++] = job;
    }
    return count;
}

void station_finish(struct station *station, errand_job *job) {
    struct job_list released = {0};
    lanes_leave(&station->lanes, job, &station->ready, &released);
    hand_to_dispatcher(station, job);
    release_all(station, &released);
}

void station_skip(struct station *station, errand_job *job) {
    struct engine *engine = station->engine;
    job->attempt.started_ms = job->attempt.finished_ms = engine->settings->now_ms();
    job->attempt.verdict = decide(job, station->settings, job->attempt.finished_ms, 0);
    explain_failure(job, station->settings);
    station_finish(station, job);
    engine_wake(engine);
}

static bool is_unwanted(const errand_job *job, void *stale_ms) {
    return job->attempt.claimed_ms < *(int64_t *)stale_ms || job->attempt.withdrawn ||
           job->attempt.stop != STOP_NONE;
}

void station_recall(struct station *station, int64_t stale_ms) {
    struct job_list released = {0};
    lanes_recall(&station->lanes, is_unwanted, &stale_ms, &released);

    /* Those in lanes only took up the window. These would go back for another worker, which memory
     * mode does not have. */
    if (!station->engine->has_backlog && stale_ms != INT64_MAX)
        stale_ms = 0;
    struct job_list kept = {0};
    for (errand_job *job; (job = job_list_pop(&station->ready));) {
        if (is_unwanted(job, &stale_ms)) {
            count_out(station, job);
            station_skip(station, job);
        } else {
            job_list_push(&kept, job);
        }
    }
    station->ready = kept;
    release_all(station, &released);
}

void station_recall_admitted(struct station *station) {
    for (errand_job *job; (job = job_list_pop(&station->admitted));)
        station_skip(station, job);
}
