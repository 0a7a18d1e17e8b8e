#include "backends/sqlite/worker/held.h"

#include "backends/sqlite/format/ids.h"

#include <string.h>

struct holding *holding_find(const struct subscription *subscription, const char *key) {
    return g_hash_table_lookup(subscription->holdings, key);
}

void held_add(struct worker *worker, struct subscription *subscription, struct holding *holding,
              errand_job *job) {
    g_ptr_array_add(worker->held, job);
    sqlite_job(job)->held_place = worker->held->len;
    if (!job->submitted.key)
        return;
    if (!holding) {
        size_t size = strlen(job->submitted.key) + 1;
        holding = g_malloc(sizeof *holding + size);
        holding->count = 0;
        g_hash_table_insert(subscription->holdings, memcpy(holding->key, job->submitted.key, size),
                            holding);
    }
    holding->count++;
    holding->latest = sqlite_job(job)->number;
}

void held_remove(struct worker *worker, errand_job *job) {
    guint place = sqlite_job(job)->held_place;
    if (place == 0)
        return;
    sqlite_job(job)->held_place = 0;
    GPtrArray *held = worker->held;
    g_ptr_array_remove_index_fast(held, place - 1);
    if (place <= held->len)
        sqlite_job(held->pdata[place - 1])->held_place = place;
    if (!job->submitted.key)
        return;

    struct subscription *subscription = subscription_of(worker, job);
    struct holding *holding = holding_find(subscription, job->submitted.key);
    if (--holding->count == 0)
        g_hash_table_remove(subscription->holdings, job->submitted.key);
    else if (holding->latest == sqlite_job(job)->number)
        holding->latest = 0;
}

static void stop_span(struct worker *worker, const struct subscription *subscription,
                      const struct span *span) {
    for (guint i = 0; i < worker->held->len; i++) {
        errand_job *job = worker->held->pdata[i];
        if (job->handler == subscription->settings && sqlite_job(job)->number >= span->first &&
            sqlite_job(job)->number <= span->last)
            job_stop(job, STOP_CANCEL);
    }
}

void held_stop_cancelled(struct worker *worker, const struct subscription *subscription) {
    int64_t me = worker->id;
    for (struct span span = {0}; span_next(&worker->db, subscription->handler, SPAN_CANCELLING, me,
                                           span.last + 1, me, &span);)
        stop_span(worker, subscription, &span);
}

static bool is_stored_as_claimed(struct worker *worker, const errand_job *job) {
    struct span span;
    return span_find(&worker->db, subscription_of(worker, job)->handler,
                     id_find(&worker->db, &job->submitted.id), &span) &&
           state_is_claimed(span.state) && span.rank == worker->id;
}

bool held_are_as_stored(struct worker *worker) {
    int64_t count = 0;
    for (guint i = 0; i < worker->held->len; i++) {
        const errand_job *job = worker->held->pdata[i];
        if (sqlite_job(job)->worker != worker->id)
            continue;
        if (!is_stored_as_claimed(worker, job))
            return false;
        count++;
    }
    return count == count_claimed(&worker->db, worker->id);
}

void held_disown(struct worker *worker) {
    for (guint i = 0; i < worker->held->len; i++) {
        errand_job *job = worker->held->pdata[i];
        job_stop(job, STOP_RELEASE);
        if (job->submitted.key)
            holding_find(subscription_of(worker, job), job->submitted.key)->latest = 0;
    }
}
