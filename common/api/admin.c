/* The operator's calls: checked here, once, and carried out by the back end or the engine. */
#include "api/handle.h"
#include "api/outbox.h"
#include "api/validate.h"
#include "job/feature.h"
#include "job/names.h"

static const struct {
    enum feature feature;
    const char *name;
} actions[] = {
    [ERRAND_ACTION_RETRY] = {FEATURE_EDIT, "retry"},
    [ERRAND_ACTION_CANCEL] = {FEATURE_CANCEL, "cancel"},
    [ERRAND_ACTION_DELETE] = {FEATURE_EDIT, "delete"},
    [ERRAND_ACTION_REPLAY] = {FEATURE_EDIT, "replay"},
    [ERRAND_ACTION_PAUSE] = {FEATURE_PAUSE, "pause"},
    [ERRAND_ACTION_RESUME] = {FEATURE_PAUSE, "resume"},
    [ERRAND_ACTION_FORGET] = {FEATURE_EDIT, "forget"},
};

const char *errand_action_name(errand_action action) {
    return (size_t)action < G_N_ELEMENTS(actions) ? actions[action].name : NULL;
}

static errand_status check_visit(const errand *e, bool has_visitor) {
    return has_visitor ? handle_check(e) : errand_fail(ERRAND_INVALID, "the visitor is NULL");
}

static errand_status check_filter(const errand_filter *filter) {
    errand_status status = filter->handler ? name_check("handler", filter->handler) : ERRAND_OK;
    if (!status && filter->queue)
        status = name_check("queue", filter->queue);
    if (!status && filter->state && !errand_state_name(filter->state))
        status = errand_fail(ERRAND_INVALID, "there is no state %d", filter->state);
    if (!status && filter->id_count > 0 && !filter->ids)
        status = errand_fail(ERRAND_INVALID, "the filter has a count of ids, and no ids");
    return status ? status
                  : validate_reserved(filter->reserved, G_N_ELEMENTS(filter->reserved), "filter");
}

static bool selects_no_job(const errand_filter *filter) {
    return filter->ids && filter->id_count == 0;
}

/* For the actions that apply to whole handlers. */
static errand_status check_handler_filter(errand_action action, const errand_filter *filter) {
    const char *name = errand_action_name(action);
    bool by_queue = action == ERRAND_ACTION_PAUSE || action == ERRAND_ACTION_RESUME;
    if (filter->ids || filter->state || filter->error || filter->contains ||
        (filter->since_ms && action != ERRAND_ACTION_REPLAY) || (filter->queue && !by_queue))
        return errand_fail(ERRAND_INVALID, "%s applies to a whole handler, and takes no job filter",
                           name);
    if (!filter->handler && !filter->queue)
        return errand_fail(ERRAND_INVALID, "%s needs a handler%s", name,
                           by_queue ? " or a queue" : "");
    return ERRAND_OK;
}

errand_status errand_list_handlers(errand *e, errand_handler_visitor visit, void *context) {
    errand_status status = check_visit(e, visit != NULL);
    if (!status)
        status = e->backend->ops->stats(e->backend, visit, context);
    return status || !e->outbox ? status : outbox_stats(e->outbox, visit, context);
}

errand_status errand_list_workers(errand *e, errand_worker_visitor visit, void *context) {
    errand_status status = check_visit(e, visit != NULL);
    return status ? status : e->backend->ops->workers(e->backend, visit, context);
}

errand_status errand_list_jobs(errand *e, const errand_filter *filter, errand_job_visitor visit,
                               void *context, errand_page *page) {
    static const errand_filter everything;
    filter = filter ? filter : &everything;
    errand_page result = {0}; /* apart, since filter->after may point into `page` */
    errand_status status = check_visit(e, visit != NULL);
    if (!status && !(status = check_filter(filter)) && !selects_no_job(filter))
        status = e->backend->ops->find(e->backend, filter, visit, context, &result);
    if (!status && page)
        *page = result;
    return status;
}

errand_status errand_control(errand *e, errand_action action, const errand_filter *filter,
                             int64_t *count) {
    if (!errand_action_name(action) || !filter)
        return errand_fail(ERRAND_INVALID, "errand_control() needs an action and a filter");
    errand_status status = handle_check(e);
    if (status ||
        (status = feature_require(e->backend, actions[action].feature, actions[action].name)) ||
        (status = check_filter(filter)))
        return status;
    if (action > ERRAND_ACTION_DELETE && (status = check_handler_filter(action, filter)))
        return status;

    int64_t affected = 0;
    if (!selects_no_job(filter))
        status = e->backend->ops->control(e->backend, action, filter, &affected);
    if (!status && count)
        *count = affected;
    return status;
}

errand_status errand_list_executors(errand *e, errand_executor_visitor visit, void *context) {
    errand_status status = check_visit(e, visit != NULL);
    if (!status)
        engine_list_executors(e->engine, visit, context);
    return status;
}

errand_status errand_list_metrics(errand *e, errand_metrics_visitor visit, void *context) {
    errand_status status = check_visit(e, visit != NULL);
    if (!status)
        engine_list_metrics(e->engine, visit, context);
    return status;
}

errand_status errand_ping(errand *e) {
    errand_status status = handle_check(e);
    return status ? status : e->backend->ops->ping(e->backend);
}
