/* Copying a store that is in use, and putting a copy back. */
#include "api/handle.h"
#include "backends/sqlite/backend.h"
#include "config/config.h"
#include "job/feature.h"
#include "job/names.h"

#include <errand/backup.h>

static errand_status check_path(const char *path) {
    return path && *path ? ERRAND_OK : errand_fail(ERRAND_INVALID, "the backup needs a file name");
}

errand_status errand_backup(errand *e, const char *path, errand_backup_info *info) {
    errand_status status = handle_check(e);
    if (status || (status = check_path(path)) ||
        (status = feature_require(e->backend, FEATURE_BACKUP, "a backup")))
        return status;
    errand_backup_info copied = {0};
    if (!(status = e->backend->ops->backup(e->backend, path, &copied)) && info)
        *info = copied;
    return status;
}

/* It takes no open store, since a damaged one cannot be opened. */
errand_status errand_restore(const errand_config *config, const char *path,
                             errand_backup_info *info) {
    struct settings *settings;
    errand_status status = check_path(path);
    if (status || (status = settings_create(config, &settings)))
        return status;
    errand_backup_info copied = {0};
    if (settings->mode != MODE_SQLITE)
        status = errand_fail(ERRAND_UNSUPPORTED,
                             "a restore is not available in %s mode; it needs sqlite mode",
                             mode_name(settings->mode));
    else if (!(status = sqlite_restore(settings, path, &copied)) && info)
        *info = copied;
    settings_destroy(settings);
    return status;
}
