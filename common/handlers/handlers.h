#pragma once

#include "job/runner.h"
#include "job/settings.h"
#include "loop/loop.h"

/* What a runner is opened with. All three outlive it. */
struct runner_setup {
    const struct settings *settings; /* for their listener */
    const struct handler_settings *handler;
    struct loop *loop;
};

/* For the plugin, command, process or url that the handler names. Fails with ERRAND_INVALID at once
 * if that cannot be loaded or found. */
errand_status runner_open(struct runner_setup setup, struct runner *out);

/* Fails as runner_open() would, but loads no plugin. */
errand_status runner_check(const struct settings *settings, const struct handler_settings *handler);

/* Calls `function` for each job in turn and records what it returns. */
struct runner runner_for_function(errand_handler function, void *context);
struct runner runner_for_batch_function(errand_batch_handler function, void *context);
