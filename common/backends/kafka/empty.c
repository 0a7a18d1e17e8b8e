/* Whether any worker still has something to do, going by the commits. */
#include "backends/kafka/consumer.h"
#include "backends/kafka/view.h"
#include "job/clock.h"

enum { CHECK_EVERY_MS = 40 };

struct rung_search {
    const struct standing *standing;
    int64_t now_ms;
    int64_t *retries_left;
    bool found;
};

/* A job that was submitted with a delay does not count until it is due. */
static bool search_rung(const struct record *record, void *context) {
    struct rung_search *search = context;
    errand_state state = standing_state(search->standing, record, search->now_ms);
    bool is_retry = state == ERRAND_STATE_DELAYED && record->envelope.retry;
    bool is_far = record->envelope.due_ms - search->now_ms > RETRY_HORIZON_MS;
    *search->retries_left += is_retry && is_far;
    search->found =
        state == ERRAND_STATE_DELAYED ? is_retry && !is_far : state != ERRAND_STATE_DONE;
    return !search->found;
}

/* A job with a key waits for its retry where it is, and the rest of its key wait behind it. */
static bool has_only_far_retries(const struct standing *standing, int64_t now_ms,
                                 int64_t *retries_left) {
    const struct checkpoint *checkpoint = &standing->checkpoint;
    for (guint i = 0; i < checkpoint->entries->len; i++) {
        const struct unfinished *entry = &g_array_index(checkpoint->entries, struct unfinished, i);
        if (!entry->key || entry->due_ms - now_ms <= RETRY_HORIZON_MS)
            return false;
        *retries_left += entry->count;
    }
    return checkpoint->mark >= standing->high;
}

static bool is_route_empty(struct kafka *kafka, const struct route *route, int64_t *retries_left) {
    g_auto(scoped_survey) survey = {0};
    if (survey_take(kafka, route, &survey))
        return false;
    for (size_t i = 0; i < survey.standings->len; i++) {
        struct rung_search search = {survey_at(&survey, i), kafka->settings->now_ms(), retries_left,
                                     false};
        struct stretch rest = standing_rest(&survey, search.standing, &search);
        if (rest.from < rest.to &&
            (search.standing->role != ROLE_DELAY
                 ? !has_only_far_retries(search.standing, search.now_ms, retries_left)
                 : scan_stretches(kafka->cluster, &rest, 1, search_rung) || search.found))
            return false;
    }
    return true;
}

/* The engine asks only while it has no job, so it can spare the time. */
bool kafka_is_empty(struct kafka *kafka, int64_t *retries_left) {
    int64_t start_ms = clock_steady_ms();
    if (start_ms < kafka->next_empty_check_ms)
        return false;
    for (size_t i = 0; i < kafka->consumers->len; i++)
        if (!consumer_confirm_idle(kafka->consumers->pdata[i]))
            return false;
    bool empty = true;
    for (size_t i = 0; empty && i < kafka->consumers->len; i++)
        empty = is_route_empty(kafka, consumer_route(kafka->consumers->pdata[i]), retries_left);
    int64_t took_ms = clock_steady_ms() - start_ms;
    kafka->next_empty_check_ms = start_ms + took_ms + CLAMP(4 * took_ms, CHECK_EVERY_MS, 2000);
    return empty;
}
