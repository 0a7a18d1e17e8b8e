/* The jobs in memory, from the queue to the engine and out. */
#include "backends/kafka/tracker.h"

#include "job/backend.h"

struct hold *tracker_hold(const struct tracker *tracker, const errand_job *job) {
    return &g_array_index(tracker->holds, struct hold, kafka_job(job)->hold);
}

size_t job_footprint(const errand_job *job) {
    size_t key_size =
        job->submitted.key ? sizeof(struct chain) / 2 + strlen(job->submitted.key) : 0;
    return sizeof(struct kafka_job) + sizeof(struct hold) + job->submitted.size + key_size;
}

static void count_stage(struct tracker *tracker, const struct hold *hold, int change) {
    if (hold->stage == STAGE_QUEUED)
        tracker->queued_bytes += change * job_footprint(hold->job);
    else if (hold->stage == STAGE_CLAIMED)
        tracker->claimed += change;
    else
        tracker->leaving += change;
    tracker->changed = true;
}

static void set_stage(struct tracker *tracker, struct hold *hold, enum stage stage) {
    count_stage(tracker, hold, -1);
    hold->stage = stage;
    count_stage(tracker, hold, +1);
}

static void join_chain(struct tracker *tracker, struct hold *hold, uint64_t key) {
    errand_job *job = hold->job;
    struct chain *chain = hold->chain = chains_get(&tracker->chains, key);
    chain->last = MAX(chain->last, kafka_job(job)->offset);
    if (chain->due_ms && chain->retry_offset == kafka_job(job)->offset) {
        job->attempts_spent = chain->attempts;
        job->due_ms = chain->due_ms;
    }
    job_list_push(&chain->queued, job);
    chains_review(&tracker->chains, chain);
}

struct hold *tracker_add(struct tracker *tracker, errand_job *job, uint64_t key, enum stage stage,
                         int64_t now_ms) {
    kafka_job(job)->offset = tracker->position - 1;
    kafka_job(job)->hold = tracker->holds->len;
    g_array_set_size(tracker->holds, kafka_job(job)->hold + 1);
    struct hold *hold = tracker_hold(tracker, job);
    *hold = (struct hold){.job = job, .stage = stage, .read_ms = now_ms};
    count_stage(tracker, hold, +1);

    if (tracker->next_restored < tracker->restored->len) {
        const struct unfinished *run =
            &g_array_index(tracker->restored, struct unfinished, tracker->next_restored);
        if (run->first <= kafka_job(job)->offset && kafka_job(job)->offset <= run->last)
            hold->suspicion = run->suspicion;
        job->crashes = hold->suspicion.crashes;
    }
    if (stage == STAGE_QUEUED && key)
        join_chain(tracker, hold, key);
    else if (stage == STAGE_QUEUED)
        job_list_push(&tracker->keyless, job);
    return hold;
}

void tracker_drop(struct tracker *tracker, errand_job *job) {
    struct hold *hold = tracker_hold(tracker, job);
    count_stage(tracker, hold, -1);
    g_strfreev(hold->baggage.history);
    *hold = g_array_index(tracker->holds, struct hold, tracker->holds->len - 1);
    kafka_job(hold->job)->hold = kafka_job(job)->hold;
    g_array_set_size(tracker->holds, tracker->holds->len - 1);
    job_destroy(job);
}

static bool is_suspect(const struct tracker *tracker, const errand_job *job) {
    return tracker_hold(tracker, job)->suspicion.deaths >= SUSPECT_AFTER_CRASHES;
}

/* A suspect leaves its chain only when no other job is out, and then none follows it. */
static errand_job *next_keyed(struct tracker *tracker, size_t key_depth) {
    for (struct chain *chain; (chain = chains_next(&tracker->chains, key_depth));) {
        bool suspect = is_suspect(tracker, chain->queued.first);
        if (chain->solo || (suspect && chain->out > 0)) {
            chains_pass_over(&tracker->chains);
            continue;
        }
        chain->out++;
        chain->solo = suspect;
        return job_list_pop(&chain->queued);
    }
    return NULL;
}

/* The older of the two that could be next, so that neither kind starves the other. */
static errand_job *next_job(struct tracker *tracker, size_t key_depth) {
    const errand_job *keyless = tracker->keyless.first;
    const struct chain *chain = chains_next(&tracker->chains, key_depth);
    errand_job *job = NULL;
    if (chain && (!keyless || kafka_job(chain->queued.first)->offset < kafka_job(keyless)->offset))
        job = next_keyed(tracker, key_depth);
    return job ? job : job_list_pop(&tracker->keyless);
}

errand_job *tracker_claim(struct tracker *tracker, size_t key_depth) {
    errand_job *job;
    while ((job = next_job(tracker, key_depth)) && is_suspect(tracker, job))
        job_list_push(&tracker->suspects, job);
    if (job)
        set_stage(tracker, tracker_hold(tracker, job), STAGE_CLAIMED);
    return job;
}

errand_job *tracker_claim_suspect(struct tracker *tracker) {
    errand_job *job = job_list_pop(&tracker->suspects);
    if (job) {
        tracker_hold(tracker, job)->suspicion.on_trial = true;
        set_stage(tracker, tracker_hold(tracker, job), STAGE_CLAIMED);
    }
    return job;
}

/* A job that has run and come back has not killed the worker. */
static void end_claim(struct hold *hold) {
    hold->suspicion.on_trial = false;
    if (hold->job->attempt.verdict.kind != VERDICT_RELEASE)
        hold->suspicion.deaths = 0;
    if (hold->chain)
        hold->chain->solo = false;
}

void tracker_take_back(struct tracker *tracker, errand_job *job) {
    struct hold *hold = tracker_hold(tracker, job);
    struct chain *chain = hold->chain;
    bool retry = job->attempt.verdict.kind == VERDICT_RETRY;
    end_claim(hold);
    set_stage(tracker, hold, STAGE_QUEUED);
    if (!retry)
        job->attempt.verdict.attempts = job->attempts_spent;
    job_rearm(job);
    job->attempt.verdict.kind = VERDICT_RELEASE;
    if (!chain) {
        job_list_push(&tracker->keyless, job);
        return;
    }
    if (retry) {
        chain->retry_offset = kafka_job(job)->offset;
        chain->attempts = job->attempts_spent;
        chain->due_ms = MAX(job->due_ms, 1);
        chains_hold(&tracker->chains, chain);
    }
    chain_take_back(chain, job);
    chains_review(&tracker->chains, chain);
}

void tracker_see_off(struct tracker *tracker, errand_job *job) {
    struct hold *hold = tracker_hold(tracker, job);
    end_claim(hold);
    set_stage(tracker, hold, STAGE_LEAVING);
    if (!hold->chain)
        return;
    hold->chain->out--;
    hold->chain->leaving++;
    chains_review(&tracker->chains, hold->chain);
}

void tracker_remove(struct tracker *tracker, errand_job *job) {
    struct hold *hold = tracker_hold(tracker, job);
    struct chain *chain = hold->chain;
    if (chain) {
        if (hold->stage == STAGE_CLAIMED) {
            end_claim(hold);
            chain->out--;
        } else {
            chain->leaving--;
        }
        chain->overtaken = chain->leaving > 0;
        if (chain->retry_offset == kafka_job(job)->offset && !chain->waiting)
            chain->due_ms = 0;
        chains_review(&tracker->chains, chain);
    }
    tracker->done += job->attempt.verdict.kind == VERDICT_DONE;
    tracker_drop(tracker, job);
}

void tracker_finish(struct tracker *tracker) {
    while (tracker->holds->len > 0)
        tracker_drop(tracker, g_array_index(tracker->holds, struct hold, 0).job);
    g_array_unref(tracker->holds);
    g_array_unref(tracker->restored);
    chains_finish(&tracker->chains);
}
