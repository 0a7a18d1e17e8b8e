/* Settings that are allowed, but are probably not what was meant. */
#pragma once

#include "config/store.h"

void warnings_visit(const errand_config *config, const struct settings *settings,
                    errand_warning_visitor visit, void *context);

/* Fails if a worker could not start, because in memory mode nothing handles a schedule's queue. */
errand_status check_scheduled_queues(const struct settings *settings);
