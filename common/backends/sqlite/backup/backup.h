/* Backups, and putting them back. */
#pragma once

#include "backends/sqlite/backup/copy.h"
#include "backends/sqlite/store.h"

/* backup.c */
errand_status sqlite_backup(struct backend *backend, const char *path, errand_backup_info *info);

/* stage.c: fills the copy from the backup at `path`, checks it, and brings it to today's format. */
errand_status stage_backup(struct copy *copy, const char *path, errand_backup_info *info);

/* tables.c: replaces errand's tables by the copy's in one transaction, and leaves all others. */
errand_status tables_replace(struct db *db, const struct copy *copy);

/* adopt.c: a file from another time has its own idea of who the workers are and what they hold.
 * This ends them all, at no cost to their jobs, so that live workers join again under new ids. */
void adopt_workers(struct change *change, const struct board *board);
/* The same in a transaction of its own, if no other process has done it yet. */
errand_status adopt_file(struct file *file, struct db *db);
