/* runner_open(), for each kind of handler. */
#pragma once

#include "handlers/handlers.h"

errand_status plugin_open(const struct handler_settings *handler, struct runner *out);
errand_status command_open(struct runner_setup setup, struct runner *out);
errand_status process_open(struct runner_setup setup, struct runner *out);
errand_status url_open(struct runner_setup setup, struct runner *out);
