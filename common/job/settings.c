#include "job/settings.h"

#include <limits.h>
#include <string.h>

struct handler_settings *settings_handler(const struct settings *settings, const char *name) {
    for (guint i = 0; i < settings->handlers->len; i++) {
        struct handler_settings *handler = settings->handlers->pdata[i];
        if (strcmp(handler->name, name) == 0)
            return handler;
    }
    return NULL;
}

int executor_threads(const struct executor_settings *executor) {
    int max = executor->options.max_pool_size;
    return max == ERRAND_UNBOUNDED ? SHRT_MAX : max;
}
