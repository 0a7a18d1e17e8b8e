/* The operator's listing, by id or by filter. */
#include "backends/kafka/admin.h"
#include "backends/kafka/health.h"
#include "backends/kafka/view.h"

struct finding {
    struct kafka *kafka;
    const errand_filter *filter;
    errand_job_visitor visit;
    void *context;
    const struct route *route; /* that `has_workers` is known for */
    bool has_workers;
    char down[ERRAND_ERROR_MAX + 1]; /* why its handler cannot be reached; or empty */
};

static errand_status explain(struct finding *finding, struct view *view) {
    if (view->route != finding->route && view->route->handler) {
        g_autoptr(GPtrArray) members = NULL;
        errand_status status =
            admin_group_members(finding->kafka->cluster, view->route->group, &members);
        if (status)
            return status;
        finding->route = view->route;
        finding->has_workers = members->len > 0;
        g_autofree char *down =
            (char *)kafka_health_read(finding->kafka, view->route->handler, members).down;
        g_strlcpy(finding->down, down ? down : "", sizeof finding->down);
    }
    view_explain(view, finding->kafka->settings, finding->has_workers,
                 *finding->down ? finding->down : NULL);
    return ERRAND_OK;
}

static errand_status show(struct view *view, void *context) {
    struct finding *finding = context;
    errand_status status = finding->filter->details ? explain(finding, view) : ERRAND_OK;
    if (!finding->filter->details)
        view->info.history_count = 0;
    if (!status)
        finding->visit(&view->info, finding->context);
    return status;
}

errand_status kafka_find(struct backend *backend, const errand_filter *filter,
                         errand_job_visitor visit, void *context, errand_page *page) {
    struct finding finding = {kafka_of(backend), filter, visit, .context = context};
    if (filter->id_count == 0)
        return views_list(finding.kafka, filter, show, &finding, page);
    page->examined = (int64_t)filter->id_count;
    return views_look_up(finding.kafka, filter, show, &finding);
}
