#pragma once

#include <errand/status.h>

/* Replaces ${VAR} and ${VAR:default} from the environment, and $${ with ${. Free the result. */
errand_status expand_variables(const char *text, char **out);
