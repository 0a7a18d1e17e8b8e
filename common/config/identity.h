/* Tells when two workers run versions of the same config. A schedule that the later one lacks has
 * then been removed, where otherwise it would be another program's.
 *
 * They must have read the same path. Since every container may have its config at one path, they
 * must also either be on one host, or have handlers of the same names. A number stands for each of
 * these two, and is 0 where it cannot apply. */
#pragma once

#include "job/settings.h"

/* `paths` names the files that were read, and may be empty. */
void identify(struct settings *settings, const char *paths);
