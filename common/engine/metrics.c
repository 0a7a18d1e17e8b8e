#include "engine/metrics.h"

#include "engine/intake.h"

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

void engine_list_metrics(struct engine *engine, errand_metrics_visitor visit, void *context) {
    for (guint i = 0; engine->phase != PHASE_NEW && i < engine->stations->len; i++) {
        const struct station *station = engine->stations->pdata[i];
        pthread_mutex_lock(&engine->metrics_lock);
        errand_metrics metrics = station->metrics;
        pthread_mutex_unlock(&engine->metrics_lock);
        visit(&metrics, context);
    }
}

static void describe(const struct pool *pool, errand_executor_stats *stats) {
    errand_executor_get_stats(pool->executor, stats);
    /* Under abort and block the engine does the refusing. */
    if (intake_executor_options(pool).rejection == ERRAND_REJECT_ABORT)
        stats->rejected = 0;
    stats->rejected += pool->refused;
    stats->completed = pool->completed;
    stats->active_count = pool->calls;
    stats->queue_size = pool->posted;
    for (guint i = 0; i < pool->stations->len; i++)
        stats->queue_size += ((const struct station *)pool->stations->pdata[i])->unstarted;
}

void engine_list_executors(struct engine *engine, errand_executor_visitor visit, void *context) {
    for (guint i = 0; engine->phase != PHASE_NEW && i < engine->pools->len; i++) {
        const struct pool *pool = engine->pools->pdata[i];
        errand_executor_stats stats;
        pthread_mutex_lock(&engine->lock);
        describe(pool, &stats);
        pthread_mutex_unlock(&engine->lock);
        visit(&(errand_executor_info){pool->settings->name, &pool->settings->options, &stats},
              context);
    }
}
