#include "engine/metrics.h"

static const int64_t bounds_us[ERRAND_HISTOGRAM_BUCKETS] = {
    100,     1000,    5000,     10000,    50000,     100000,    250000,     500000,
    1000000, 5000000, 10000000, 30000000, 120000000, 600000000, 3600000000, INT64_MAX,
};

void metrics_init(errand_metrics *metrics, const char *handler) {
    *metrics = (errand_metrics){
        .handler = handler, .wait.bounds_us = bounds_us, .run.bounds_us = bounds_us};
}

static void histogram_add(errand_histogram *histogram, int64_t value_us) {
    size_t bucket = 0;
    while (value_us > bounds_us[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum_us += value_us;
}

static void count(errand_metrics *metrics, const errand_job *job) {
    metrics->done += job->attempt.verdict.kind == VERDICT_DONE;
    metrics->retried += job->attempt.verdict.kind == VERDICT_RETRY;
    metrics->dead += job->attempt.verdict.kind == VERDICT_DEAD;
    metrics->cancelled += job->attempt.verdict.kind == VERDICT_CANCELLED;
    if (!job->attempt.ran)
        return;
    histogram_add(&metrics->wait,
                  CLAMP(job->attempt.started_ms - job->due_ms, 0, DELAY_MAX_MS) * 1000);
    histogram_add(&metrics->run, job->attempt.run_ns / 1000);
}

void metrics_observe(struct engine *engine, const struct job_list *jobs) {
    pthread_mutex_lock(&engine->metrics_lock);
    for (const errand_job *job = jobs->first; job; job = job->next)
        count(&job->attempt.station->metrics, job);
    pthread_mutex_unlock(&engine->metrics_lock);
}

/* A reload may change the list meanwhile, so the visitor is called without the lock, one at a time.
 */
static bool copy_metrics(struct engine *engine, guint index, errand_metrics *out) {
    pthread_mutex_lock(&engine->lock);
    const struct station *station =
        index < engine->stations->len ? engine->stations->pdata[index] : NULL;
    if (station) {
        pthread_mutex_lock(&engine->metrics_lock);
        *out = station->metrics;
        pthread_mutex_unlock(&engine->metrics_lock);
        out->is_down = station->outage.cause;
        out->has_long_job = station->long_call;
    }
    pthread_mutex_unlock(&engine->lock);
    return station;
}

void engine_list_metrics(struct engine *engine, errand_metrics_visitor visit, void *context) {
    errand_metrics metrics;
    for (guint i = 0; engine->phase != PHASE_NEW && copy_metrics(engine, i, &metrics); i++)
        visit(&metrics, context);
}

static void describe(const struct pool *pool, errand_executor_stats *stats) {
    errand_executor_get_stats(pool->executor, stats);
    stats->max_pool_size = pool->settings->options.max_pool_size;
    stats->core_pool_size = pool->settings->options.core_pool_size;
    stats->rejected += pool->refused;
    stats->completed = pool->completed;
    stats->active_count = pool->calls;
    stats->queue_size = 0;
    for (guint i = 0; i < pool->stations->len; i++) {
        const struct station *station = pool->stations->pdata[i];
        stats->queue_size += station->unstarted + station->admitted.count;
    }
}

void engine_list_executors(struct engine *engine, errand_executor_visitor visit, void *context) {
    pthread_mutex_lock(&engine->lock);
    for (guint i = 0; engine->phase != PHASE_NEW && i < engine->pools->len; i++) {
        const struct pool *pool = engine->pools->pdata[i];
        const struct executor_settings *settings = pool->settings;
        if (pool->stations->len == 0)
            continue;
        errand_executor_stats stats;
        describe(pool, &stats);
        pthread_mutex_unlock(&engine->lock);
        visit(&(errand_executor_info){settings->name, &settings->options, &stats}, context);
        pthread_mutex_lock(&engine->lock);
    }
    pthread_mutex_unlock(&engine->lock);
}
