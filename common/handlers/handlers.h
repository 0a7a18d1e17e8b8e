#pragma once

#include "job/runner.h"
#include "job/settings.h"

/* For the plugin, command, process or url that `handler` names. Fails with ERRAND_INVALID at once
 * if that cannot be loaded or found. Both settings outlive the runner. */
errand_status runner_open(const struct settings *settings, const struct handler_settings *handler,
                          struct runner *out);

/* Fails as runner_open() would, but loads no plugin. */
errand_status runner_check(const struct settings *settings, const struct handler_settings *handler);

/* Calls `function` for each job in turn and records what it returns. */
struct runner runner_for_function(errand_handler function, void *context);
struct runner runner_for_batch_function(errand_batch_handler function, void *context);
