/* The operations of the command line, over HTTP; and the health checks. */
#include "http/routes.h"
#include "operations/operations.h"
#include "text/parse.h"

typedef errand_status (*query_operation)(errand *e, const struct query *query, json_t **out);

static errand_status send_result(struct exchange *exchange, errand_status status, json_t *result) {
    if (status == ERRAND_OK)
        exchange_send_json(exchange, MHD_HTTP_OK, result);
    return status;
}

static errand_status set_query(void *target, const char *name, const char *value) {
    struct query *query = target;
    errand_status status = query_set(query, name, value);
    if (status == ERRAND_OK && query->filter.limit > PAGE_JOBS_MAX)
        return errand_fail(ERRAND_INVALID, "limit can be at most %d", PAGE_JOBS_MAX);
    return status;
}

/* A name in the path is a job's id. */
static errand_status serve_query(struct exchange *exchange, query_operation operation) {
    struct query query = {0};
    json_t *result = NULL;
    errand_status status = exchange_parameters(exchange, set_query, &query);
    if (status == ERRAND_OK && exchange->name)
        status = query_set(&query, "id", exchange->name);
    if (status == ERRAND_OK)
        status = operation(exchange->service->errand, &query, &result);
    query_finish(&query);
    return send_result(exchange, status, result);
}

errand_status serve_jobs(struct exchange *exchange) {
    return serve_query(exchange, operation_list);
}

errand_status serve_job(struct exchange *exchange) {
    return serve_query(exchange, operation_show);
}

errand_status serve_errors(struct exchange *exchange) {
    return serve_query(exchange, operation_errors);
}

errand_status serve_action(struct exchange *exchange) {
    const char *names[ERRAND_ACTION_FORGET + 2];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        names[i] = errand_action_name((errand_action)i);
    int action = 0;
    if (parse_choice("action", exchange->name, names, &action) != ERRAND_OK)
        return ERRAND_NOT_FOUND;
    struct query query = {0};
    json_t *result = NULL;
    errand_status status = exchange_parameters(exchange, set_query, &query);
    if (status == ERRAND_OK)
        status = operation_control(exchange->service->errand, action, &query, &result);
    query_finish(&query);
    return send_result(exchange, status, result);
}

errand_status serve_status(struct exchange *exchange) {
    const struct service *service = exchange->service;
    json_t *result = NULL;
    errand_status status = exchange_parameters(exchange, NULL, NULL);
    if (status == ERRAND_OK)
        status = operation_status(service->errand, service->mode, &result);
    return send_result(exchange, status, result);
}

errand_status serve_activity(struct exchange *exchange) {
    json_t *result = NULL;
    errand_status status = exchange_parameters(exchange, NULL, NULL);
    if (status == ERRAND_OK)
        status = service_activity(exchange->service, &result);
    return send_result(exchange, status, result);
}

errand_status serve_health(struct exchange *exchange) {
    return send_result(exchange, ERRAND_OK, json_pack("{s:b}", "ok", true));
}

struct troubles {
    int down, long_jobs;
};

static void count_troubles(const errand_metrics *metrics, void *context) {
    struct troubles *troubles = context;
    troubles->down += metrics->is_down;
    troubles->long_jobs += metrics->has_long_job;
}

/* Ready means that jobs can be submitted here. A handler's trouble is reported, but is no reason to
 * take the worker out of its load balancer: the jobs are safe, and its peers have the same trouble.
 * This path needs no token, so it keeps the names of files, brokers and handlers to itself. */
errand_status serve_readiness(struct exchange *exchange) {
    errand *e = exchange->service->errand;
    if (errand_ping(e) != ERRAND_OK)
        return errand_fail(ERRAND_UNAVAILABLE, "the store cannot be reached");
    struct troubles troubles = {0};
    errand_list_metrics(e, count_troubles, &troubles);
    return send_result(exchange, ERRAND_OK,
                       json_pack("{s:b, s:i, s:i}", "ok", true, "handlers_down", troubles.down,
                                 "handlers_with_long_jobs", troubles.long_jobs));
}
