/* Jobs that share one follow-up. */
#pragma once

#include <errand/errand.h>

struct errand_group {
    int64_t id;
    char then_queue[ERRAND_NAME_MAX + 1];
};
