/* Deleted jobs are pruned by workers, in time. On a full disk that cannot wait, and there may be no
 * worker, so there the operator's own process prunes. */
#include "backends/sqlite/worker/worker.h"
#include "job/clock.h"

static errand_status give_space_back(struct store *store, bool *was_cramped) {
    errand_status status = ERRAND_OK;
    for (bool more = true; more && !status;) {
        struct change change;
        status =
            store_begin_write(store, &store->casual, clock_steady_ms() + LOCK_WAIT_MS, &change);
        if (status)
            break;
        *was_cramped |= change.db->is_cramped;
        more = change.db->is_cramped && prune(&change, store->base.settings->keep_ms);
        status = store_commit(&store->casual, &change);
    }
    return status;
}

/* Marking scattered jobs as deleted takes room too, so the two may have to take turns. */
static errand_status clean_up(struct store *store, errand_action action,
                              const errand_filter *filter, int64_t *count) {
    for (;;) {
        int64_t removed = 0;
        errand_status status = sqlite_control(&store->base, action, filter, &removed);
        *count += removed;
        if (status && removed == 0)
            return status;
        g_autofree char *error = g_strdup(errand_last_error());
        bool was_cramped = false;
        errand_status pruning = give_space_back(store, &was_cramped);
        if (status && !was_cramped)
            return errand_fail(status, "%s", error);
        if (!status || pruning)
            return was_cramped ? pruning : ERRAND_OK;
    }
}

errand_status sqlite_control_with_cleanup(struct backend *backend, errand_action action,
                                          const errand_filter *filter, int64_t *count) {
    struct store *store = (struct store *)backend;
    if (filter->dry_run || (action != ERRAND_ACTION_DELETE && action != ERRAND_ACTION_FORGET))
        return sqlite_control(backend, action, filter, count);
    store->file.cleanups++;
    errand_status status = clean_up(store, action, filter, count);
    store->file.cleanups--;
    return status;
}
