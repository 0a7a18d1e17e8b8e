/* Changes to jobs and handlers. Each must say what it applies to; none defaults to all. */
#include "operations/operations.h"

const char *const action_names[] = {
    [ERRAND_ACTION_RETRY] = "retry",   [ERRAND_ACTION_CANCEL] = "cancel",
    [ERRAND_ACTION_DELETE] = "delete", [ERRAND_ACTION_REPLAY] = "replay",
    [ERRAND_ACTION_PAUSE] = "pause",   [ERRAND_ACTION_RESUME] = "resume",
    [ERRAND_ACTION_FORGET] = "forget", NULL,
};

static errand_status check_jobs(const char *name, const struct query *query) {
    if (query->filter.id_count && query->all)
        return errand_fail(ERRAND_INVALID, "%s takes job ids or --all, not both", name);
    if (!query->filter.id_count && !query->all)
        return errand_fail(ERRAND_INVALID,
                           "%s needs job ids, or --all (all=true) for every job that matches",
                           name);
    return ERRAND_OK;
}

static errand_status check_handlers(errand_action action, const struct query *query) {
    const errand_filter *filter = &query->filter;
    const char *name = action_names[action];
    bool by_queue = action == ERRAND_ACTION_PAUSE || action == ERRAND_ACTION_RESUME;
    bool replay = action == ERRAND_ACTION_REPLAY;
    if (filter->id_count || filter->state || filter->error || filter->contains || query->all ||
        (filter->since_ms && !replay) || (filter->queue && !by_queue))
        return errand_fail(ERRAND_INVALID, "%s applies to a whole handler, and takes no job filter",
                           name);
    if (!filter->handler && !filter->queue)
        return errand_fail(ERRAND_INVALID, "%s needs a handler%s", name,
                           by_queue ? " or a queue" : "");
    if (replay && !filter->since_ms)
        return errand_fail(ERRAND_INVALID, "replay needs --since, to say how far back to go");
    return ERRAND_OK;
}

errand_status operation_control(errand *e, errand_action action, const struct query *query,
                                json_t **out) {
    errand_status status = action <= ERRAND_ACTION_DELETE ? check_jobs(action_names[action], query)
                                                          : check_handlers(action, query);
    if (status != ERRAND_OK)
        return status;
    errand_filter filter = query->filter;
    /* Otherwise it would also start every delayed job early, and revive the cancelled ones. */
    if (action == ERRAND_ACTION_RETRY && query->all && filter.state == ERRAND_STATE_ANY)
        filter.state = ERRAND_STATE_DEAD;
    int64_t count = 0;
    status = errand_control(e, action, &filter, &count);
    if (status == ERRAND_REJECTED) /* waiting will not help */
        return ERRAND_FAILED;
    if (status == ERRAND_OK)
        *out = json_pack("{s:s, s:o, s:b}", "action", action_names[action], "count",
                         value_count(count), "dry_run", filter.dry_run);
    return status;
}
