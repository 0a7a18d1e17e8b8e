#include "engine/progress.h"

#include "job/error.h"
#include "job/feature.h"

#include <string.h>

struct progress {
    int percent;
    char *note;
};

static void progress_destroy(void *argument) {
    struct progress *progress = argument;
    g_free(progress->note);
    g_free(progress);
}

static errand_status keep(struct engine *engine, errand_job *job, int percent, const char *note) {
    if (job->attempt.abandoned)
        return errand_fail(ERRAND_CLOSED, "errand was closed while this job ran");
    errand_status status = feature_require(engine->backend, FEATURE_PROGRESS, "progress");
    if (status)
        return status;
    if (percent < 0 || percent > 100)
        return errand_fail(ERRAND_INVALID, "progress is 0 to 100, not %d", percent);
    if (!engine->progress)
        engine->progress = g_hash_table_new_full(NULL, NULL, NULL, progress_destroy);
    struct progress progress = {percent,
                                note ? error_shorten(note, strlen(note), ERRAND_ERROR_MAX) : NULL};
    g_hash_table_replace(engine->progress, job, g_memdup2(&progress, sizeof progress));
    return ERRAND_OK;
}

errand_status errand_job_progress(errand_job *job, int percent, const char *note) {
    if (!job->attempt.station)
        return errand_fail(ERRAND_INVALID, "no worker is running this job");
    struct engine *engine = job->attempt.station->engine;
    pthread_mutex_lock(&engine->lock);
    errand_status status = keep(engine, job, percent, note);
    pthread_mutex_unlock(&engine->lock);
    engine_wake(engine);
    return status;
}

/* A busy store loses these reports, rather than hold up the outcomes. */
void progress_store(struct backend *backend, GHashTable *reports) {
    if (!reports)
        return;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, reports);
    const errand_job *job;
    for (const struct progress *progress;
         g_hash_table_iter_next(&iterator, (void **)&job, (void **)&progress);)
        if (backend->ops->progress(backend, job, progress->percent, progress->note))
            break;
    g_hash_table_unref(reports);
}
