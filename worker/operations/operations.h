/* What an operator can ask and do, each with its answer as JSON. The commands print these answers,
 * the HTTP API sends them, and docs/openapi.yaml describes them. */
#pragma once

#include "operations/query.h"
#include "operations/values.h"

/* {"mode", "handlers", "workers"} */
errand_status operation_status(errand *e, const char *mode, json_t **out);

/* This process alone: {"executors", "handlers", "schedules"} */
errand_status operation_activity(errand *e, const errand_config *config, json_t **out);

/* {"mode", "handlers", "schedules", "warnings"} */
errand_status operation_check(const errand_config *config, json_t **out);

struct listing {
    size_t preview; /* bytes of each payload and result to include; 0 for all */
    void (*take)(json_t *job, void *context); /* borrows the job */
    void *context;
};

/* Streams the jobs to `take`. */
errand_status operation_stream(errand *e, const struct query *query, struct listing listing,
                               errand_page *page);

/* One page, with the start of each payload: {"jobs", "examined", "next"} */
errand_status operation_list(errand *e, const struct query *query, json_t **out);

/* Each handler's copy, whole and with its attempts: {"jobs"} */
errand_status operation_show(errand *e, const struct query *query, json_t **out);

/* Dead jobs by handler and error, commonest first: {"errors", "examined", "complete"} */
errand_status operation_errors(errand *e, const struct query *query, json_t **out);

/* {"action", "count", "dry_run"} */
errand_status operation_control(errand *e, errand_action action, const struct query *query,
                                json_t **out);
