#include "backends/sqlite/worker/turns.h"

/* A job that is out of turn looks again after this long. It cannot be blocked behind the running
 * job, which may fail and then wait for it in turn. */
enum { RECHECK_MS = 100 };

static void load_running(struct turns *turns) {
    struct db *db = turns->search.db;
    for (enum link link = 0; link < LINKS; link++)
        turns->running[link] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    sqlite3_stmt *row = db_query(db,
                                 "SELECT iif(rank = ?, NULL, key), unique_key"
                                 " FROM errand_spans INDEXED BY errand_spans_by_state"
                                 " CROSS JOIN errand_jobs ON id BETWEEN first AND last"
                                 " WHERE handler = ? AND state BETWEEN ? AND ?",
                                 number(turns->worker->id), number(turns->subscription->handler),
                                 number(SPAN_RUNNING), number(SPAN_CANCELLING));
    while (db_step(db, row))
        for (enum link link = 0; link < LINKS; link++)
            if (column_text(row, (int)link))
                g_hash_table_add(turns->running[link], g_strdup(column_text(row, (int)link)));
}

/* Those that were claimed from the span being edited are not in the table yet, but they need not
 * be: the whole span is out of turn, so its first job with a key was the one to load the rest. */
static bool clashes(struct turns *turns, const struct candidate *candidate) {
    if (!turns->running[LINK_KEY])
        load_running(turns);
    if (candidate->key && g_hash_table_contains(turns->running[LINK_KEY], candidate->key))
        return true;
    return candidate->unique &&
           !g_hash_table_add(turns->running[LINK_TWIN], g_strdup(candidate->unique));
}

/* A million cancelled jobs can lie in between, so a search may take several transactions. */
static int64_t find_unfinished(struct turns *turns, enum link link, int64_t job) {
    struct shortcut *shortcut = &turns->subscription->shortcuts[link];
    bool resumes = shortcut->from == job;
    int64_t found = chain_find_unfinished(&turns->search, link, resumes ? shortcut->to : job);
    if (found == CHAIN_TOO_LONG || resumes)
        *shortcut =
            (struct shortcut){job, found == CHAIN_TOO_LONG ? turns->search.stopped_at : found};
    return found;
}

/* The job of its key that this one must wait for, or 0. */
static int64_t find_blocker(struct turns *turns, const struct span *source,
                            const struct candidate *candidate) {
    const struct holding *holding = candidate->holding;
    int64_t previous = candidate->previous;
    bool may_follow = holding && holding->count < turns->claim->key_depth;
    /* An earlier job of this span has just been claimed or set aside. */
    int64_t blocker = previous >= source->first || (holding && holding->latest == previous)
                          ? previous
                          : find_unfinished(turns, LINK_KEY, previous);
    return may_follow && holding->latest == blocker ? 0 : blocker;
}

enum turn turn_of(struct turns *turns, const struct edit *edit, const struct span *source,
                  const struct candidate *candidate, struct span *aside) {
    int64_t blocker = candidate->previous ? find_blocker(turns, source, candidate) : 0;
    if (blocker > 0) {
        /* Behind a neighbour that is set aside too, it joins that one's span. */
        bool joins = edit->pending.state == SPAN_BLOCKED && edit->pending.last == blocker &&
                     blocker + 1 == candidate->job && edit->pending.chained;
        *aside = span_as(*source, SPAN_BLOCKED, joins ? edit->pending.rank : blocker);
        aside->chained = true;
        return TURN_LATER;
    }
    int64_t twin = candidate->twin;
    if (!blocker && twin)
        blocker = twin >= source->first ? twin : find_unfinished(turns, LINK_TWIN, twin);
    if (blocker == CHAIN_TOO_LONG)
        return TURN_UNKNOWN;
    if (blocker) {
        *aside = span_as(*source, SPAN_BLOCKED, blocker);
        return TURN_LATER;
    }
    turns->revived_are_running |= source->revived;
    if (!turns->revived_are_running || !clashes(turns, candidate))
        return TURN_NOW;
    *aside = span_as(*source, SPAN_RETRYING, turns->now_ms + RECHECK_MS);
    return TURN_LATER;
}

void turns_finish(struct turns *turns) {
    for (enum link link = 0; link < LINKS; link++)
        g_clear_pointer(&turns->running[link], g_hash_table_unref);
}
