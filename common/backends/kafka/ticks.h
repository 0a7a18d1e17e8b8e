/* Elects, through the registry, the worker that makes a schedule's next tick. */
#pragma once

#include "backends/kafka/kafka.h"

registry_judge ticks_judge;

errand_status kafka_tick(struct backend *backend, const char *schedule, int64_t *last_ms,
                         int64_t tick_ms, const errand_request *request);
