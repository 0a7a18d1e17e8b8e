/* From a checkpoint to a tracker, and back. */
#include "backends/kafka/tracker.h"

enum {
    COUNT_MAX = 3,        /* of deaths and crashes */
    WORTH_A_KEY_ENTRY = 6 /* jobs; fewer take less space one by one */
};

#define NO_ENTRY SIZE_MAX

static void restore_chain(struct tracker *tracker, const struct unfinished *entry) {
    struct chain *chain = chains_get(&tracker->chains, entry->key);
    chain->last = MAX(chain->last, entry->last);
    if (chain->shed)
        return;
    chains_mark_shed(&tracker->chains, chain, entry->first);
    chains_follow(&tracker->chains, chain, true);
    chain->missing = entry->count;
    chain->retry_offset = entry->first;
    chain->attempts = entry->attempts;
    chain->due_ms = entry->due_ms;
    if (chain->due_ms)
        chains_hold(&tracker->chains, chain);
}

static void restore_run(struct tracker *tracker, struct unfinished run, bool died) {
    struct suspicion *suspicion = &run.suspicion;
    suspicion->deaths = MIN(suspicion->deaths + (died && run.claimed), COUNT_MAX);
    suspicion->crashes = MIN(suspicion->crashes + (died && suspicion->on_trial), COUNT_MAX);
    suspicion->on_trial = run.claimed = false;
    g_array_append_val(tracker->restored, run);
}

void tracker_init(struct tracker *tracker, const struct checkpoint *checkpoint) {
    *tracker = (struct tracker){
        .position = checkpoint_offset(checkpoint),
        .frontier = checkpoint->mark,
        .done = checkpoint->done,
        .changed = true,
        .holds = g_array_new(false, false, sizeof(struct hold)),
        .restored = g_array_new(false, false, sizeof(struct unfinished)),
    };
    chains_init(&tracker->chains);
    for (size_t i = 0; i < checkpoint->entries->len; i++) {
        const struct unfinished *entry = &g_array_index(checkpoint->entries, struct unfinished, i);
        if (entry->key)
            restore_chain(tracker, entry);
        else
            restore_run(tracker, *entry, checkpoint->open);
    }
}

/* A chain that was overtaken is written whole, so that after a crash it runs again in order. */
static bool needs_key_entry(const struct chain *chain) {
    return chain->shed || chain->due_ms || chain->overtaken ||
           chain->queued.count + chain->returned.count >= WORTH_A_KEY_ENTRY;
}

static void add_chains(struct tracker *tracker, GArray *entries) {
    FOR_EACH_CHAIN(chain, &tracker->chains) {
        chain->entry = needs_key_entry(chain) ? entries->len : NO_ENTRY;
        if (chain->entry == NO_ENTRY)
            continue;
        struct unfinished entry = {.key = chain->key,
                                   .first = chain->shed ? chain->missing_from : INT64_MAX,
                                   .last = chain->last,
                                   .count = chain->missing};
        g_array_append_val(entries, entry);
    }
}

static void add_hold(const struct hold *hold, GArray *entries) {
    int64_t offset = kafka_job(hold->job)->offset;
    struct unfinished own = {.first = offset,
                             .last = offset,
                             .claimed = hold->stage == STAGE_CLAIMED,
                             .suspicion = hold->suspicion};
    bool covered = hold->chain && hold->chain->entry != NO_ENTRY;
    bool listed = !covered || own.claimed || own.suspicion.deaths || own.suspicion.crashes;
    if (covered) {
        struct unfinished *entry = &g_array_index(entries, struct unfinished, hold->chain->entry);
        entry->first = MIN(entry->first, offset);
        entry->count += !listed;
    }
    if (listed)
        g_array_append_val(entries, own);
}

static void complete_chains(struct tracker *tracker, GArray *entries) {
    FOR_EACH_CHAIN(chain, &tracker->chains) {
        if (chain->entry == NO_ENTRY)
            continue;
        struct unfinished *entry = &g_array_index(entries, struct unfinished, chain->entry);
        entry->count = CLAMP(entry->count, 0, MAX(entry->last - entry->first + 1, 0));
        if (entry->first > entry->last)
            entry->first = entry->last = INT64_MAX; /* empty: past any mark, so never written */
        if (chain->due_ms && chain->retry_offset == entry->first) {
            entry->attempts = chain->attempts;
            entry->due_ms = chain->due_ms;
        }
    }
}

void tracker_checkpoint(struct tracker *tracker, struct checkpoint *out) {
    checkpoint_init(out, tracker->frontier);
    out->done = tracker->done;
    add_chains(tracker, out->entries);
    for (size_t i = 0; i < tracker->holds->len; i++)
        add_hold(&g_array_index(tracker->holds, struct hold, i), out->entries);
    complete_chains(tracker, out->entries);

    tracker_restored_ahead(tracker);
    for (size_t i = tracker->next_restored; i < tracker->restored->len; i++) {
        struct unfinished run = g_array_index(tracker->restored, struct unfinished, i);
        run.first = MAX(run.first, tracker->position);
        g_array_append_val(out->entries, run);
    }
    checkpoint_tidy(out);
    tracker->changed = false;
}
