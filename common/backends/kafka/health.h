/* What is wrong with a handler in one worker, as an entry of the registry. An entry counts only
 * while its worker is in the handler's group. */
#pragma once

#include "backends/kafka/kafka.h"

/* NULL if all is well. Free it. */
char *kafka_health_write(const struct health *health);

/* This worker's entry, which an earlier worker of the same name may have left. NULL removes it. */
bool kafka_health_is_stored(struct kafka *kafka, const char *handler);
errand_status kafka_health_store(struct kafka *kafka, const char *handler, const char *text);

/* From the registry as last read. `members` are the group's client ids. The caller frees `down`. */
struct health kafka_health_read(struct kafka *kafka, const char *handler, const GPtrArray *members);
