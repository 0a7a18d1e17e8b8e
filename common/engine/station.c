#include "engine/station.h"

#include "engine/decide.h"
#include "engine/intake.h"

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
    struct engine *engine = station->pool->engine;
    intake_count_out(station->pool, job);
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
    station->pool->engine->held += jobs->count;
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

int station_free_slots(const struct station *station) {
    int free = MIN(station->slots - station->calls, station->pool->threads - station->pool->calls);
    return MAX(station->free_permits ? MIN(free, *station->free_permits) : free, 0);
}

bool station_goes_before(const struct station *station, const struct station *other) {
    return station->calls != other->calls ? station->calls < other->calls
                                          : station->last_turn < other->last_turn;
}

static bool has_work_and_room(const struct station *station) {
    size_t enough = station->fill_by_ms ? (size_t)station->settings->batch : 1;
    return station->ready.count >= enough && station_free_slots(station) > 0 &&
           station->pool->engine->phase != PHASE_STOPPING;
}

/* Otherwise the thread that returns a resource's last permit would always take it again before
 * another executor's thread had woken. */
static bool must_stand_back(const struct station *station) {
    if (!station->free_permits || *station->free_permits > 1)
        return false;
    const GPtrArray *stations = station->pool->engine->stations;
    for (guint i = 0; i < stations->len; i++) {
        const struct station *rival = stations->pdata[i];
        if (rival->free_permits == station->free_permits && rival->pool != station->pool &&
            station_goes_before(rival, station) && has_work_and_room(rival))
            return true;
    }
    return false;
}

bool station_can_call(const struct station *station) {
    return has_work_and_room(station) && !must_stand_back(station);
}

size_t station_take(struct station *station, errand_job **jobs) {
    size_t count = 0;
    while (count < (size_t)station->settings->batch && station->ready.first) {
        errand_job *job = job_list_pop(&station->ready);
        count_out(station, job);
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
    struct engine *engine = station->pool->engine;
    job->attempt.started_ms = job->attempt.finished_ms = engine->settings->now_ms();
    job->attempt.verdict = decide(job, job->attempt.finished_ms, 0);
    explain_failure(job);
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
