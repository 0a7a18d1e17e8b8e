/* Which keys one file has set, so that none replaces another unnoticed. */
#pragma once

#include "config/place.h"

/* `written` maps each path to its line. Refuses a key that it has already, or whose rival it has.
 */
errand_status written_add(GHashTable *written, const struct place *place, size_t line);
