/* Backups of a SQLite store. Both calls work while producers and workers are using it. */
#ifndef ERRAND_BACKUP_H
#define ERRAND_BACKUP_H

#include <errand/errand.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A restore keeps the store that it replaces under the store's own name and this. */
#define ERRAND_REPLACED_SUFFIX ".replaced"

/* What is in a backup. A job counts once for each handler of its queue. */
typedef struct errand_backup_info {
    int64_t bytes;
    int64_t unfinished, done, dead, cancelled;
    int64_t other_tables; /* the application's, in a shared database */

    /* Set by a restore. */
    bool kept_old_store;    /* see ERRAND_REPLACED_SUFFIX */
    bool kept_other_tables; /* the store had the application's tables, and they were left alone */
    void *reserved[4];
} errand_backup_info;

/* Writes the store, as it is at one moment, to a private file, and syncs it. The file appears whole
 * or not at all. If it exists it must be an earlier backup, or empty. `info` may be NULL. */
ERRAND_API errand_status errand_backup(errand *e, const char *path, errand_backup_info *info);

/* Checks the backup at `path`, and makes it the store that `config` names, which may be missing or
 * damaged. Jobs submitted since the backup are gone. Processes that have the store open go on with
 * the restored one. `config` and `info` may be NULL. */
ERRAND_API errand_status errand_restore(const errand_config *config, const char *path,
                                        errand_backup_info *info);

#ifdef __cplusplus
}
#endif

#endif
