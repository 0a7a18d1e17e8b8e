#include "results.h"

#include "cli/interrupt.h"
#include "cli/jobs.h"
#include "cli/log.h"
#include "news.h"
#include "spool.h"

#include <pthread.h>
#include <string.h>

enum {
    WINDOW = 1024,
    /* Results wait in memory for their turn, so the window is narrow unless they are known to be
       small. */
    NARROW_WINDOW = 256,
    SMALL_RESULT = 64 << 10,
    FLUSH_BYTES = 1 << 16,
    INTERRUPT_CHECK_MS = 100,
};

/* Only a window of jobs is watched, which bounds memory. The ids behind it wait in a file, so that
 * submitting to a durable store never depends on a worker's pace. */
struct results {
    errand *e;
    const struct options *options;
    pthread_t printer;

    pthread_mutex_t lock; /* guards all down to `error` */
    pthread_cond_t changed;
    struct watched window[WINDOW]; /* job n is at n % WINDOW */
    size_t printed, watched, added;
    bool is_wide;
    struct spool spool; /* job n's receipt is its record n */
    bool is_complete;
    errand_status status; /* why the printer stopped early */
    char *error;

    /* The printer's own. */
    GString *out;
    size_t failed, dropped, largest_result;
    struct news *news;
};

static size_t width(const struct results *results) {
    return results->is_wide ? WINDOW : NARROW_WINDOW;
}

static size_t room(const struct results *results) {
    return width(results) - MIN(results->watched - results->printed, width(results));
}

static errand_status watch(struct results *results, const struct receipt *receipts, size_t count) {
    g_autofree errand_id *ids = g_new(errand_id, count);
    errand_future *futures[WINDOW];
    for (size_t i = 0; i < count; i++)
        ids[i] = receipts[i].id;
    errand_status status =
        errand_watch(results->e, results->options->awaited_handler, ids, count, futures);
    for (size_t i = 0; status == ERRAND_OK && i < count; i++)
        results->window[results->watched++ % WINDOW] =
            (struct watched){receipts[i], .future = futures[i]};
    return status;
}

static errand_status refill(struct results *results) {
    size_t count = MIN(results->added - results->watched, room(results));
    if (count == 0 || room(results) < width(results) / 2)
        return ERRAND_OK;
    g_autofree struct receipt *receipts = g_new(struct receipt, count);
    errand_status status = spool_read(&results->spool, results->watched * sizeof *receipts,
                                      receipts, count * sizeof *receipts);
    return status == ERRAND_OK ? watch(results, receipts, count) : status;
}

static void tell_news(struct results *results) {
    struct watched *jobs[WINDOW];
    size_t count = 0;
    pthread_mutex_lock(&results->lock);
    for (size_t i = results->printed; i < results->watched; i++)
        jobs[count++] = &results->window[i % WINDOW];
    pthread_mutex_unlock(&results->lock);
    news_tell(results->news, jobs, count);
}

/* The store is asked for news only while there is nothing to print. */
static errand_status await(struct results *results, struct watched *job) {
    errand_status status = ERRAND_OK;
    if (!errand_future_is_done(job->future) || results->out->len >= FLUSH_BYTES)
        status = output_flush(results->out);
    while (status == ERRAND_OK && !errand_future_is_done(job->future)) {
        errand_future_wait(job->future, INTERRUPT_CHECK_MS, NULL);
        status = interrupt_check();
        if (status == ERRAND_OK && !errand_future_is_done(job->future) &&
            news_is_due(results->news))
            tell_news(results);
    }
    if (status == ERRAND_OK && news_is_owed(results->news, job))
        tell_news(results);
    return status;
}

static errand_status print_outcome(struct results *results, struct watched *job) {
    errand_status status = await(results, job);
    if (status != ERRAND_OK)
        return status;
    void *value = NULL;
    errand_status outcome = errand_future_wait(job->future, 0, &value);
    if (outcome == ERRAND_OK) {
        results->largest_result = MAX(results->largest_result, ((errand_result *)value)->size);
        output_outcome(results->out, results->options, &job->receipt, outcome,
                       *(errand_result *)value);
        return ERRAND_OK;
    }
    const char *error = errand_last_error();
    if (!outcome_name(outcome))
        return errand_fail(ERRAND_UNAVAILABLE, "job %s: %s", job->receipt.id.text, error);

    bool is_dropped = outcome == ERRAND_TOO_LARGE;
    ++*(is_dropped ? &results->dropped : &results->failed);
    output_outcome(results->out, results->options, &job->receipt, outcome,
                   (errand_result){error, strlen(error)});
    if (is_dropped || !results->options->is_memory) /* where the engine has logged it */
        log_event(&(errand_event){.level = ERRAND_LEVEL_ERROR,
                                  .name = is_dropped ? "result" : outcome_name(outcome),
                                  .handler = results->options->awaited_handler,
                                  .id = job->receipt.id.text,
                                  .message = error},
                  NULL);
    return ERRAND_OK;
}

/* Called and returns with the lock held. */
static errand_status print_next(struct results *results) {
    errand_status status = refill(results);
    if (status != ERRAND_OK)
        return status;
    struct watched *job = &results->window[results->printed % WINDOW];
    bool is_last = results->printed + 1 == results->added;
    pthread_mutex_unlock(&results->lock);
    status = print_outcome(results, job);
    if (status == ERRAND_OK && is_last)
        status = output_flush(results->out);
    pthread_mutex_lock(&results->lock);
    if (status == ERRAND_OK) {
        errand_future_unref(job->future);
        results->printed++;
        results->is_wide = results->largest_result <= SMALL_RESULT;
    }
    return status;
}

static void *print_all(void *argument) {
    struct results *results = argument;
    pthread_mutex_lock(&results->lock);
    while (results->status == ERRAND_OK) {
        while (results->printed == results->added && !results->is_complete)
            pthread_cond_wait(&results->changed, &results->lock);
        if (results->printed == results->added)
            break;
        results->status = print_next(results);
        pthread_cond_broadcast(&results->changed);
    }
    if (results->status != ERRAND_OK)
        results->error = g_strdup(errand_last_error());
    pthread_mutex_unlock(&results->lock);
    return NULL;
}

static void destroy(struct results *results) {
    for (size_t i = results->printed; i < results->watched; i++) {
        errand_future_cancel(results->window[i % WINDOW].future);
        errand_future_unref(results->window[i % WINDOW].future);
    }
    spool_finish(&results->spool);
    news_destroy(results->news);
    g_string_free(results->out, TRUE);
    g_free(results->error);
    g_free(results);
}

errand_status results_create(errand *e, const struct options *options, struct results **out) {
    struct results *results = g_new(struct results, 1);
    *results = (struct results){.e = e,
                                .options = options,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER,
                                .news = news_create(e, options),
                                .out = g_string_new(NULL)};
    int error = pthread_create(&results->printer, NULL, print_all, results);
    if (error) {
        destroy(results);
        return errand_fail(ERRAND_UNAVAILABLE, "cannot start a thread: %s", strerror(error));
    }
    *out = results;
    return ERRAND_OK;
}

static errand_status add(struct results *results, const struct receipt *receipts, size_t count) {
    /* Memory mode keeps an unwatched outcome only for a while. */
    while (results->options->is_memory && room(results) == 0 && results->status == ERRAND_OK)
        pthread_cond_wait(&results->changed, &results->lock);
    if (results->status != ERRAND_OK)
        return errand_fail(results->status, "%s", results->error);

    size_t direct = results->added == results->watched ? MIN(count, room(results)) : 0;
    errand_status status = watch(results, receipts, direct);
    if (status != ERRAND_OK)
        return status;
    results->added += direct;
    if (direct < count)
        status = spool_write(&results->spool, results->added * sizeof *receipts, receipts + direct,
                             (count - direct) * sizeof *receipts);
    if (status == ERRAND_OK)
        results->added += count - direct;
    return status;
}

errand_status results_add(struct results *results, const errand_id *ids, const bool *absorbed,
                          size_t count) {
    g_autofree struct receipt *receipts = g_new0(struct receipt, count);
    for (size_t i = 0; i < count; i++)
        receipts[i] = (struct receipt){ids[i], absorbed[i]};
    pthread_mutex_lock(&results->lock);
    errand_status status = add(results, receipts, count);
    pthread_cond_broadcast(&results->changed);
    pthread_mutex_unlock(&results->lock);
    return status;
}

errand_status results_close(struct results *results) {
    if (!results)
        return ERRAND_OK;
    pthread_mutex_lock(&results->lock);
    results->is_complete = true;
    pthread_cond_broadcast(&results->changed);
    pthread_mutex_unlock(&results->lock);
    pthread_join(results->printer, NULL);

    errand_status status = ERRAND_OK;
    if (results->status != ERRAND_OK)
        status = errand_fail(results->status, "%s; stopped waiting for the %zu submitted job%s",
                             results->error, results->added, results->added == 1 ? "" : "s");
    else if (results->failed > 0 && !results->options->is_memory)
        status = output_refuse_failures(results->failed, results->added);
    else if (results->dropped > 0)
        status = errand_fail(ERRAND_TOO_LARGE, "%zu result%s too large to keep", results->dropped,
                             results->dropped == 1 ? " was" : "s were");
    destroy(results);
    return status;
}
