/* Changes to jobs and handlers. Each must say what it applies to; none defaults to all. */
#include "operations/operations.h"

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
    if (query->all)
        return errand_fail(ERRAND_INVALID, "%s takes no --all; name the handler",
                           errand_action_name(action));
    if (action == ERRAND_ACTION_REPLAY && query->filter.handler && !query->filter.since_ms)
        return errand_fail(ERRAND_INVALID, "replay needs --since, to say how far back to go");
    return ERRAND_OK;
}

errand_status operation_control(errand *e, errand_action action, const struct query *query,
                                json_t **out) {
    errand_status status = action <= ERRAND_ACTION_DELETE
                               ? check_jobs(errand_action_name(action), query)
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
        *out = json_pack("{s:s, s:o, s:b}", "action", errand_action_name(action), "count",
                         value_count(count), "dry_run", filter.dry_run);
    return status;
}
