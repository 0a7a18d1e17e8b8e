/* Elects, through the registry, the worker that makes a schedule's next tick. */
#pragma once

#include "backends/kafka/kafka.h"

registry_judge ticks_judge;

errand_status kafka_list_ticks(struct backend *backend, tick_visitor *visit, void *context);
errand_status kafka_tick(struct backend *backend, struct tick *ticks, size_t count,
                         int64_t tick_ms);
