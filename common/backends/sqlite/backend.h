#pragma once

#include "job/backend.h"

extern const struct backend_kind sqlite_kind;

/* See errand_restore(). */
errand_status sqlite_restore(const struct settings *settings, const char *path,
                             errand_backup_info *info);
