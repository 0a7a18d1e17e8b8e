#include "news.h"

#include "cli/log.h"
#include "text/format.h"

#include <errand/admin.h>

enum {
    PAUSE_US = 250000,
    KAFKA_PAUSE_US = 1000000, /* each question is several round trips and fetches */
    PAUSE_PER_COST = 10,      /* so that asking takes a tenth of the time at most */
    WORKER_GRACE_US = 3000000,
};

struct news {
    errand *e;
    const struct options *options;
    int64_t began_us, pause_us, due_us;
    char *obstacle; /* as last told; or NULL */

    /* Of the present round. */
    char *handler; /* whose outcomes are awaited; or NULL */
    char *found_obstacle;
    GHashTable *jobs; /* by id */
    GArray *retried;  /* the ids of those with something to tell */
};

struct news *news_create(errand *e, const struct options *options) {
    int64_t now_us = g_get_monotonic_time();
    int64_t pause_us = cli_mode_is(&options->cli, "kafka") ? KAFKA_PAUSE_US : PAUSE_US;
    struct news *news = g_new(struct news, 1);
    *news = (struct news){e, options, now_us, pause_us, .due_us = now_us + pause_us};
    return news;
}

void news_destroy(struct news *news) {
    g_free(news->obstacle);
    g_free(news);
}

bool news_is_due(const struct news *news) {
    return !news->options->is_memory && g_get_monotonic_time() >= news->due_us;
}

bool news_is_owed(const struct news *news, const struct watched *job) {
    if (job->has_finished || news->options->is_memory)
        return false;
    bool is_cheap = !news->options->flags.from && news->pause_us == PAUSE_US;
    return is_cheap || job->retries_told > 0;
}

static char *find_obstacle(const errand_handler_info *handler) {
    if (handler->paused)
        return g_strdup_printf("handler %s is paused", handler->name);
    if (handler->workers == 0)
        return NULL;
    return handler->down ? g_strdup_printf("handler %s is down: %s", handler->name, handler->down)
                         : g_strdup("");
}

/* Chooses as errand_watch() does. */
static void consider_handler(const errand_handler_info *handler, void *context) {
    struct news *news = context;
    const char *queue = news->options->request.queue, *named = news->options->awaited_handler;
    if (!handler->name || g_strcmp0(handler->queue, queue) != 0)
        return;
    if (!g_str_equal(handler->name, named ? named : queue) && (named || news->handler))
        return;
    g_free(news->handler);
    g_free(news->found_obstacle);
    news->handler = g_strdup(handler->name);
    news->found_obstacle = find_obstacle(handler);
}

/* `found` is "" if nothing is in the way, and NULL if there is no worker. */
static void tell_obstacle(struct news *news, const char *found) {
    if (!found && g_get_monotonic_time() - news->began_us < WORKER_GRACE_US)
        return;
    found = found ? found : "no errand-worker is running the queue's handler";
    if (g_str_equal(found, news->obstacle ? news->obstacle : ""))
        return;
    if (*found)
        log_message(ERRAND_LEVEL_WARNING, "wait", "%s; still waiting", found);
    else
        log_message(ERRAND_LEVEL_INFO, "wait", "handler %s is taking jobs now", news->handler);
    g_free(news->obstacle);
    news->obstacle = g_strdup(found);
}

static bool is_finished(const errand_job_info *info) {
    return info->state >= ERRAND_STATE_DONE;
}

/* The attempts that failed and were, or will be, followed by another. */
static int count_retries(const errand_job_info *info) {
    return info->attempts - (info->state == ERRAND_STATE_DONE || info->state == ERRAND_STATE_DEAD);
}

static void note_job(const errand_job_info *info, void *context) {
    struct news *news = context;
    struct watched *job = g_hash_table_lookup(news->jobs, info->id);
    if (!job)
        return;
    job->has_finished = is_finished(info);
    if (count_retries(info) > job->retries_told)
        g_array_append_val(news->retried, job->receipt.id);
}

static void tell_retry(const errand_job_info *info, int attempt, int64_t wait_ms,
                       const char *error) {
    g_autofree char *wait = format_duration(wait_ms);
    g_autofree char *message =
        g_strdup_printf("in %s: %s", wait, error ? error : "the worker's log has the error");
    log_event(&(errand_event){ERRAND_LEVEL_WARNING, "retry", info->handler, info->id, attempt,
                              .message = message},
              NULL);
}

static void tell_retries(const errand_job_info *info, void *context) {
    struct news *news = context;
    struct watched *job = g_hash_table_lookup(news->jobs, info->id);
    int retries = job ? count_retries(info) : 0;
    for (size_t i = 0; job && i < info->history_count; i++) {
        const errand_attempt *attempt = &info->history[i];
        if (attempt->number <= job->retries_told || attempt->number > retries)
            continue;
        int64_t next_ms = i + 1 < info->history_count ? attempt[1].started_ms : info->due_ms;
        tell_retry(info, attempt->number, next_ms - attempt->finished_ms, attempt->error);
        job->retries_told = attempt->number;
    }
    /* Of a keyed job that is being retried, Kafka has only the count and the time. */
    if (job && retries > job->retries_told) {
        tell_retry(info, retries, info->due_ms - g_get_real_time() / 1000, info->error);
        job->retries_told = retries;
    }
}

static void look_up(struct news *news, const GArray *ids, errand_job_visitor visit) {
    errand_filter filter = {.handler = news->handler,
                            .ids = (const errand_id *)ids->data,
                            .id_count = ids->len,
                            .details = visit == tell_retries};
    if (ids->len > 0)
        errand_list_jobs(news->e, &filter, visit, news, NULL);
}

static void tell_of_jobs(struct news *news, struct watched *const *jobs, size_t count) {
    g_autoptr(GHashTable) by_id = news->jobs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) retried = news->retried = g_array_new(false, false, sizeof(errand_id));
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(errand_id));
    for (size_t i = 0; i < count; i++) {
        if (!jobs[i]->has_finished && !g_hash_table_contains(by_id, jobs[i]->receipt.id.text)) {
            g_hash_table_insert(by_id, jobs[i]->receipt.id.text, jobs[i]);
            g_array_append_val(ids, jobs[i]->receipt.id);
        }
    }
    look_up(news, ids, note_job);
    look_up(news, retried, tell_retries);
}

void news_tell(struct news *news, struct watched *const *jobs, size_t count) {
    int64_t started_us = g_get_monotonic_time();
    bool is_waiting = !errand_future_is_done(jobs[0]->future);
    if (errand_list_handlers(news->e, consider_handler, news) == ERRAND_OK && is_waiting)
        tell_obstacle(news, news->found_obstacle);
    if (news->handler)
        tell_of_jobs(news, jobs, count);
    g_clear_pointer(&news->handler, g_free);
    g_clear_pointer(&news->found_obstacle, g_free);
    int64_t now_us = g_get_monotonic_time();
    news->due_us = now_us + MAX(news->pause_us, (now_us - started_us) * PAUSE_PER_COST);
}
