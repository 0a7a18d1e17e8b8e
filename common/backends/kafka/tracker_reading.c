/* Which records the tracker loads, and where it reads next. */
#include "backends/kafka/tracker.h"

enum {
    STALLED_AFTER_MS = 1000,
    WORTH_A_SEEK = 20000, /* records; fewer are quicker to read and ignore */
};

/* The first restored entry that has not been read to its end, or NULL. */
const struct unfinished *tracker_restored_ahead(struct tracker *tracker) {
    for (; tracker->next_restored < tracker->restored->len; tracker->next_restored++) {
        const struct unfinished *run =
            &g_array_index(tracker->restored, struct unfinished, tracker->next_restored);
        if (run->last >= tracker->position)
            return run;
    }
    return NULL;
}

bool tracker_is_rereading(const struct tracker *tracker) {
    return tracker->position < tracker->frontier;
}

/* Chains whose last records no longer exist are still following when the reading has caught up. */
static void finish_rereading(struct tracker *tracker) {
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    FOR_EACH_CHAIN(chain, &tracker->chains) {
        if (chain->following)
            g_ptr_array_add(whole, chain);
    }
    for (size_t i = 0; i < whole->len; i++) {
        chains_mark_whole(&tracker->chains, whole->pdata[i]);
        chains_review(&tracker->chains, whole->pdata[i]);
    }
}

void tracker_pass(struct tracker *tracker, int64_t offset) {
    tracker->changed |= offset > tracker->position;
    tracker->position = MAX(tracker->position, offset);
    tracker->frontier = MAX(tracker->frontier, offset);
    if (tracker->chains.following > 0 && !tracker_is_rereading(tracker))
        finish_rereading(tracker);
}

/* `listed`: by a restored entry, and so left out of the chain's count. */
static bool chain_wants(struct tracker *tracker, struct chain *chain, int64_t offset, bool listed) {
    if (!chain->following) {
        chain->missing += listed || offset > chain->last;
        chain->last = MAX(chain->last, offset);
        return false;
    }
    chain->missing -= !listed && chain->missing > 0;
    chain->missing_from = offset + 1;
    if (offset >= chain->last)
        chains_mark_whole(&tracker->chains, chain);
    return true;
}

bool tracker_wants(struct tracker *tracker, int64_t offset, uint64_t key) {
    if (offset < tracker->position)
        return false;
    tracker_pass(tracker, offset);
    bool is_new = !tracker_is_rereading(tracker);
    const struct unfinished *run = tracker_restored_ahead(tracker);
    bool listed = run && run->first <= offset;
    tracker->position = offset + 1;
    tracker->frontier = MAX(tracker->frontier, tracker->position);
    tracker->changed = true;

    struct chain *chain = tracker->chains.shed > 0 ? chains_find(&tracker->chains, key) : NULL;
    if (chain && chain->shed && offset >= chain->missing_from &&
        (is_new || listed || offset <= chain->last))
        return chain_wants(tracker, chain, offset, listed);
    return is_new || listed;
}

void tracker_restart(struct tracker *tracker, int64_t offset) {
    FOR_EACH_CHAIN(chain, &tracker->chains) {
        chains_follow(&tracker->chains, chain, chain->shed);
    }
    finish_rereading(tracker);
    tracker->next_restored = tracker->restored->len;
    tracker->position = tracker->frontier = offset;
    tracker->changed = true;
}

bool tracker_reposition(struct tracker *tracker, bool may_go_back) {
    tracker_pass(tracker, tracker->position);
    if (tracker->chains.following > 0)
        return false;
    const struct unfinished *run = tracker_restored_ahead(tracker);
    if (!run && may_go_back && tracker->chains.shed > 0) {
        int64_t from = chains_plan_rereading(&tracker->chains);
        if (from != INT64_MAX) {
            tracker->position = MIN(from, tracker->frontier);
            return true;
        }
    }
    int64_t needed = run ? run->first : tracker->frontier;
    if (needed - tracker->position < WORTH_A_SEEK)
        return false;
    tracker->position = needed;
    return true;
}

/* How many of its queued jobs a chain keeps. One that is moving keeps them all. */
static size_t share_of(const struct tracker *tracker, const struct chain *chain, int64_t now_ms) {
    size_t count = chain->queued.count;
    if (count == 0)
        return 0;
    if (chain->waiting && chain->due_ms > now_ms + STALLED_AFTER_MS)
        return count / 2;
    int64_t age_ms = now_ms - tracker_hold(tracker, chain->queued.first)->read_ms;
    if (ABS(age_ms) < STALLED_AFTER_MS)
        return count;
    return chain->out > 0 ? count / 2 : (count + 1) / 2;
}

static void shed_chain(struct tracker *tracker, struct chain *chain, size_t keep) {
    struct job_list dropped = chain->queued;
    chain->queued = (struct job_list){0};
    while (chain->queued.count < keep)
        job_list_push(&chain->queued, job_list_pop(&dropped));
    chains_mark_shed(&tracker->chains, chain, kafka_job(dropped.first)->offset);
    chain->missing += (int64_t)dropped.count;
    for (errand_job *job; (job = job_list_pop(&dropped));)
        tracker_drop(tracker, job);
}

void tracker_shed(struct tracker *tracker, int64_t now_ms) {
    FOR_EACH_CHAIN(chain, &tracker->chains) {
        size_t keep = share_of(tracker, chain, now_ms);
        if (keep < chain->queued.count)
            shed_chain(tracker, chain, keep);
    }
}
