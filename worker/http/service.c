#include "http/service.h"

#include "http/gatherer.h"
#include "http/guard.h"
#include "operations/operations.h"

enum {
    SUBMITTER_THREADS = 64,
    OPERATOR_THREADS = 16,
    DRAIN_MS = 30000,
};

static errand_status pool_create(const char *prefix, int threads, errand_executor **out) {
    errand_executor_options options = errand_executor_defaults();
    options.thread_name_prefix = prefix;
    options.core_pool_size = 1;
    options.max_pool_size = threads;
    options.queue_capacity = CONNECTIONS_MAX;
    options.grow_first = true;
    options.daemon = true;
    return errand_executor_create(&options, out);
}

errand_status service_init(struct service *service, const errand_config *config,
                           const char *own_host, char **hosts) {
    *service = (struct service){.mode = g_strdup(errand_config_get(config, "mode")),
                                .config_lock = PTHREAD_MUTEX_INITIALIZER,
                                .guard = guard_create(own_host, hosts)};
    errand_status status = service_set_config(service, config);
    if (status == ERRAND_OK)
        status = pool_create("http-submit-", SUBMITTER_THREADS, &service->submitters);
    if (status == ERRAND_OK)
        status = pool_create("http-operate-", OPERATOR_THREADS, &service->operators);
    if (status == ERRAND_OK)
        status = pool_create("http-timer-", 1, &service->timers);
    service->gatherer = gatherer_create(service);
    return status;
}

void service_finish(struct service *service) {
    errand_executor_destroy(service->submitters);
    errand_executor_destroy(service->operators);
    errand_executor_destroy(service->timers);
    gatherer_destroy(service->gatherer);
    guard_destroy(service->guard);
    g_free(service->mode);
}

errand_status service_set_config(struct service *service, const errand_config *config) {
    pthread_mutex_lock(&service->config_lock);
    errand_status status = guard_set_token(service->guard, errand_config_get(config, "http.token"));
    if (status == ERRAND_OK)
        service->config = config;
    pthread_mutex_unlock(&service->config_lock);
    return status;
}

errand_status service_activity(struct service *service, json_t **out) {
    pthread_mutex_lock(&service->config_lock);
    errand_status status = operation_activity(service->errand, service->config, out);
    pthread_mutex_unlock(&service->config_lock);
    return status;
}

errand_status service_drain(struct service *service) {
    service->closing = true;
    if (errand_executor_shutdown(service->submitters, false, DRAIN_MS) != ERRAND_OK ||
        errand_executor_shutdown(service->operators, false, DRAIN_MS) != ERRAND_OK)
        return errand_fail(ERRAND_TIMED_OUT, "an HTTP request is stuck; stopping without it");
    return ERRAND_OK;
}
