#include "engine/room.h"

#include "engine/limits.h"
#include "job/clock.h"
#include "job/thread.h"

#include <string.h>

/* Jobs that wait for their time or their next attempt are allowed this far beyond the capacity. */
enum { WAITING_MAX = 100000 };

bool arrival_is_for(const struct arrival *arrival, const struct station *station) {
    return !station->is_retiring && strcmp(station->handler->queue, arrival->request->queue) == 0 &&
           !(arrival->skipped_handlers &&
             g_strv_contains(arrival->skipped_handlers, station->handler->name));
}

bool arrival_can_start(const struct arrival *arrival, const struct station *station) {
    return !arrival->request->key && !arrival->is_delayed && station_is_plain(station);
}

/* One job always fits, however small the limit. */
static bool has_too_many_bytes(const struct pool *pool, const struct load *more) {
    return pool->load.unfinished + more->unfinished > 1 &&
           pool->load.bytes + more->bytes > (uint64_t)pool->settings->queue_bytes;
}

static bool has_too_many_jobs(const struct pool *pool, const struct load *more, size_t slack) {
    int queue_capacity = pool->settings->options.queue_capacity;
    size_t capacity = (size_t)pool->size + queue_capacity;
    return queue_capacity != ERRAND_UNBOUNDED &&
           (pool->load.queued + more->queued > capacity + slack ||
            pool->load.unfinished + more->unfinished > capacity + WAITING_MAX);
}

bool room_is_exceeded(const struct station *station, const struct load *more) {
    const struct pool *pool = station->pool;
    /* Hung jobs and those queued behind them do not shut another handler out. */
    bool is_first =
        station->load.queued + more->queued <= 1 && pool_is_stalled_for(station, pool->width);
    return !is_first && (has_too_many_bytes(pool, more) || has_too_many_jobs(pool, more, 0));
}

static int64_t patience_ms(const struct pool *pool, const struct arrival *arrival) {
    const errand_executor_options *options = &pool->settings->options;
    if (arrival->is_tick)
        return 0;
    if (options->rejection == ERRAND_REJECT_BLOCK)
        return options->block_timeout_ms;
    bool waits = options->rejection == ERRAND_REJECT_CALLER_RUNS ||
                 (arrival->request->wait_for_room && !pool->settings->rejection_is_set);
    return waits ? ERRAND_FOREVER : 0;
}

/* Whether a full pool has a way to take the job all the same. */
static bool takes_excess(const struct station *station, const struct arrival *arrival,
                         const struct load *more) {
    const struct pool *pool = station->pool;
    errand_rejection policy = pool->settings->options.rejection;
    if (policy == ERRAND_REJECT_DISCARD || policy == ERRAND_REJECT_DISCARD_OLDEST)
        return true;
    if (has_too_many_jobs(pool, more, WAITING_MAX))
        return false;
    /* What the submitter runs is gone by its next submit, unless it is to be retried. */
    if (policy == ERRAND_REJECT_CALLER_RUNS && !arrival->is_tick &&
        arrival_can_start(arrival, station) && !station->outage.cause)
        return pool->load.bytes / 2 <= (uint64_t)pool->settings->queue_bytes;
    return false;
}

/* A pool's own handlers make the room, so they must not wait for it. They may overfill it instead.
 */
static bool would_wait_for_itself(const struct pool *pool, const struct arrival *arrival) {
    return arrival->parent && arrival->parent->pool == pool &&
           patience_ms(pool, arrival) == ERRAND_FOREVER;
}

static struct pool *find_full_pool(const struct engine *engine, const struct arrival *arrival) {
    const struct load more = {1, 1, arrival->request->size};
    for (guint i = 0; i < engine->stations->len; i++) {
        const struct station *station = engine->stations->pdata[i];
        struct pool *pool = station->pool;
        if (!arrival_is_for(arrival, station) || !room_is_exceeded(station, &more) ||
            takes_excess(station, arrival, &more))
            continue;
        if (!would_wait_for_itself(pool, arrival) || has_too_many_jobs(pool, &more, WAITING_MAX) ||
            has_too_many_bytes(pool, &more))
            return pool;
    }
    return NULL;
}

static errand_status refuse(struct pool *pool) {
    pool->refused++;
    g_autofree char *bytes = g_format_size(pool->load.bytes);
    return errand_fail(ERRAND_REJECTED,
                       "executor %s is full: %zu jobs run or wait, with %s of payloads",
                       pool->settings->name, pool->load.unfinished, bytes);
}

errand_status room_await(struct engine *engine, const struct arrival *arrival) {
    int64_t since_ms = 0;
    for (;;) {
        while (engine->is_reloading)
            pthread_cond_wait(&engine->changed, &engine->lock);
        if (engine->phase == PHASE_STOPPING)
            return errand_fail(ERRAND_CLOSED, "errand is shutting down");
        struct pool *full = find_full_pool(engine, arrival);
        if (!full)
            return ERRAND_OK;
        int64_t limit_ms = would_wait_for_itself(full, arrival) ? 0 : patience_ms(full, arrival);
        if (engine->interrupted && limit_ms != 0)
            return errand_fail(ERRAND_CLOSED, "errand was stopped while a job waited for room");
        since_ms = since_ms ? since_ms : clock_steady_ms();
        int64_t until_ms = limit_ms == ERRAND_FOREVER ? INT64_MAX : since_ms + limit_ms;
        if (limit_ms == 0 || !cond_wait_until(&engine->changed, &engine->lock, until_ms))
            return refuse(full);
    }
}
