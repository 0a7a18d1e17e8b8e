/* From what the user wrote to the settings that the rest of the library reads. */
#pragma once

#include "job/settings.h"

#include <errand/config.h>

/* Applies the defaults and checks the settings against each other. `config` may be NULL. */
errand_status settings_create(const errand_config *config, struct settings **out);
void settings_destroy(struct settings *settings);

/* Adds a function handler with default settings. The name must be valid and new. */
struct handler_settings *settings_add_handler(struct settings *settings, const char *name);
