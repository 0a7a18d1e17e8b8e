#include "backends/kafka/chains.h"

void chains_init(struct chains *chains) {
    *chains = (struct chains){
        .by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .waiting = g_sequence_new(NULL),
    };
}

void chains_finish(struct chains *chains) {
    g_queue_clear(&chains->runnable);
    g_sequence_free(chains->waiting);
    g_hash_table_destroy(chains->by_key);
}

struct chain *chains_find(const struct chains *chains, uint64_t key) {
    return key ? g_hash_table_lookup(chains->by_key, &key) : NULL;
}

struct chain *chains_get(struct chains *chains, uint64_t key) {
    struct chain *chain = chains_find(chains, key);
    if (!chain) {
        chain = g_new(struct chain, 1);
        *chain = (struct chain){.key = key};
        g_hash_table_add(chains->by_key, chain);
    }
    return chain;
}

static bool can_run(const struct chain *chain) {
    return chain->queued.first && !chain->returned.first && !chain->waiting;
}

void chains_review(struct chains *chains, struct chain *chain) {
    if (chain->out == 0 && chain->returned.first) {
        job_list_append(&chain->returned, &chain->queued);
        job_list_append(&chain->queued, &chain->returned);
    }
    if (chain->listed)
        return;
    if (can_run(chain)) {
        chain->listed = true;
        g_queue_push_tail(&chains->runnable, chain);
    } else if (!chain->queued.first && !chain->out && !chain->leaving && !chain->shed &&
               !chain->waiting) {
        g_hash_table_remove(chains->by_key, chain);
    }
}

void chains_pass_over(struct chains *chains) {
    struct chain *chain = g_queue_pop_head(&chains->runnable);
    chain->listed = false;
}

struct chain *chains_next(struct chains *chains, size_t depth) {
    for (struct chain *chain; (chain = g_queue_peek_head(&chains->runnable));) {
        if (can_run(chain) && chain->out < depth)
            return chain;
        chains_pass_over(chains);
        if (chain->out == 0)
            chains_review(chains, chain);
    }
    return NULL;
}

void chain_take_back(struct chain *chain, errand_job *job) {
    struct job_list *list = &chain->returned;
    chain->out--;
    if (!list->last || kafka_job(list->last)->offset < kafka_job(job)->offset) {
        job_list_push(list, job);
        return;
    }
    errand_job **link = &list->first;
    while (kafka_job((*link))->offset < kafka_job(job)->offset)
        link = &(*link)->next;
    job->next = *link;
    *link = job;
    list->count++;
}

static int by_due_time(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct chain *a = left, *b = right;
    return (a->due_ms > b->due_ms) - (a->due_ms < b->due_ms);
}

void chains_hold(struct chains *chains, struct chain *chain) {
    if (chain->waiting)
        g_sequence_remove(chain->waiting);
    chain->waiting = g_sequence_insert_sorted(chains->waiting, chain, by_due_time, NULL);
}

int64_t chains_wake(struct chains *chains, int64_t now_ms) {
    while (!g_sequence_is_empty(chains->waiting)) {
        struct chain *chain = g_sequence_get(g_sequence_get_begin_iter(chains->waiting));
        if (chain->due_ms > now_ms)
            return chain->due_ms;
        g_sequence_remove(g_steal_pointer(&chain->waiting));
        chains_review(chains, chain);
    }
    return INT64_MAX;
}

void chains_follow(struct chains *chains, struct chain *chain, bool following) {
    chains->following += (size_t)following - (size_t)chain->following;
    chain->following = following;
}

void chains_mark_shed(struct chains *chains, struct chain *chain, int64_t missing_from) {
    chains_follow(chains, chain, false);
    chains->shed += !chain->shed;
    chain->shed = true;
    chain->missing_from = missing_from;
    chain->kept = chain->queued.count;
}

void chains_mark_whole(struct chains *chains, struct chain *chain) {
    chains_follow(chains, chain, false);
    chains->shed -= chain->shed;
    chain->shed = false;
    chain->missing = 0;
}

static bool is_down_to(const struct chain *chain, size_t quarters) {
    return chain->shed && !chain->waiting && chain->queued.count <= chain->kept * quarters / 4;
}

int64_t chains_plan_rereading(struct chains *chains) {
    bool needed = false;
    int64_t from = INT64_MAX;
    FOR_EACH_CHAIN(chain, chains) {
        needed |= is_down_to(chain, 1);
        if (is_down_to(chain, 3))
            from = MIN(from, chain->missing_from);
    }
    if (!needed)
        return INT64_MAX;
    FOR_EACH_CHAIN(joining, chains) {
        if (is_down_to(joining, 4) && joining->missing_from >= from)
            chains_follow(chains, joining, true);
    }
    return from;
}
