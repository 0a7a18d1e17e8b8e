/* Copying a store that is in use. */
#include "api/handle.h"
#include "job/feature.h"

#include <errand/backup.h>

errand_status errand_backup(errand *e, const char *path) {
    errand_status status = handle_check(e);
    if (status || (status = feature_require(e->backend, FEATURE_BACKUP, "a backup")))
        return status;
    return e->backend->ops->backup(e->backend, path);
}
