#include "http/routes.h"

#include "http/guard.h"
#include "http/submission.h"
#include "input/options.h"
#include "text/suggest.h"

#include <string.h>

#define PARAMETERS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_PARAMETERS ((const char *const[]){NULL})
#define FILTERS "handler", "queue", "state", "since", "error", "contains"

/* clang-format off */
static const struct route routes[] = {
    {"POST", "/v1/queues/*/jobs", serve_submit, ON_NETWORK,
     PARAMETERS(JOB_OPTIONS, "unique", "wait", "handler"), .body_max = ERRAND_PAYLOAD_MAX},
    {"POST", "/v1/queues/*/batch", serve_batch, ON_SUBMITTERS,
     PARAMETERS(JOB_OPTIONS, "then", READER_OPTIONS), .body_max = BATCH_BYTES_MAX},
    {"POST", "/v1/actions/*", serve_action, ON_OPERATORS,
     .parameters = PARAMETERS(FILTERS, "id", "all", "dry-run")},
    {"GET", "/v1/jobs", serve_jobs, ON_OPERATORS,
     .parameters = PARAMETERS(FILTERS, "limit", "after")},
    {"GET", "/v1/jobs/*", serve_job, ON_OPERATORS, .parameters = PARAMETERS("handler")},
    {"GET", "/v1/jobs/*/result", serve_result, ON_OPERATORS,
     .parameters = PARAMETERS("wait", "handler")},
    {"GET", "/v1/errors", serve_errors, ON_OPERATORS,
     .parameters = PARAMETERS("handler", "queue", "since")},
    {"GET", "/v1/status", serve_status, ON_OPERATORS, .parameters = NO_PARAMETERS},
    {"GET", "/v1/activity", serve_activity, ON_OPERATORS, .parameters = NO_PARAMETERS},
    {"GET", "/metrics", serve_metrics, .thread = ON_OPERATORS},
    {"GET", "/healthz", serve_health, ON_NETWORK, .public = true},
    {"GET", "/readyz", serve_readiness, ON_OPERATORS, .public = true},
    {"GET", "/", serve_dashboard, .thread = ON_NETWORK},
    {"GET", "/dashboard/*", serve_dashboard, .thread = ON_NETWORK},
};
/* clang-format on */

static bool matches(const char *pattern, const char *path, char **name) {
    size_t fixed = strcspn(pattern, "*");
    if (!pattern[fixed])
        return g_str_equal(pattern, path);
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    size_t size = strcspn(path + fixed, "/");
    if (size == 0 || !g_str_equal(pattern + fixed + 1, path + fixed + size))
        return false;
    *name = g_strndup(path + fixed, size);
    return true;
}

/* The nearest path is sought with the request's own name in the place of each *. */
static void refuse_path(struct exchange *exchange, const char *path) {
    g_auto(GStrv) segments = g_strsplit(path + strspn(path, "/"), "/", 0);
    guint at = *segments && g_str_equal(*segments, "v1") ? 2 : 1;
    const char *name = g_strv_length(segments) > at && *segments[at] ? segments[at] : "NAME";
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        g_autoptr(GString) known = g_string_new(routes[i].path);
        g_string_replace(known, "*", name, 1);
        g_strv_builder_add(builder, known->str);
    }
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    g_autofree char *hint = suggest_hint(path, (const char *const *)paths);
    exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "there is no such path%s", hint);
}

void route_admit(struct exchange *exchange, const char *method, const char *path) {
    for (size_t i = 0; i < G_N_ELEMENTS(routes) && !exchange->route; i++)
        if (matches(routes[i].path, path, &exchange->name))
            exchange->route = &routes[i];

    const struct route *route = exchange->route;
    if (!(route && route->public) && !guard_admits(exchange->service->guard, exchange))
        return;
    if (!route)
        refuse_path(exchange, path);
    else if (!g_str_equal(g_str_equal(method, "HEAD") ? "GET" : method, route->method))
        exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes %s", route->method);
}

static errand_status run_route(void *argument, G_GNUC_UNUSED void **value) {
    struct exchange *exchange = argument;
    errand_status status = exchange->route->serve(exchange);
    if (status != ERRAND_OK)
        exchange_fail(exchange, status);
    return ERRAND_OK;
}

void route_serve(struct exchange *exchange) {
    const struct route *route = exchange->route;
    struct service *service = exchange->service;
    if (service->closing && route->serve != serve_health) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the worker is shutting down");
        return;
    }
    if (route->thread == ON_NETWORK) {
        run_route(exchange, NULL);
        return;
    }
    exchange_suspend(exchange);
    errand_status status = errand_executor_submit(
        route->thread == ON_OPERATORS ? service->operators : service->submitters,
        (errand_task){.run = run_route, .argument = exchange}, NULL);
    if (status != ERRAND_OK)
        exchange_fail(exchange, status);
}
