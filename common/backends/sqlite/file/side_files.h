/* Before SQLite reads a database, the log and the index beside it must be its own, and the same
 * that every other process has. Otherwise each would write jobs that the others overwrite. */
#pragma once

#include "backends/sqlite/file/file.h"
#include "backends/sqlite/file/inode.h"

/* Sets aside a log that is another file's, and refuses a database that is in use with other side
 * files. `db` has `database` open, and has read nothing. ERRAND_REJECTED if waiting may help. */
errand_status side_files_reconcile(struct file *file, struct db *db, struct inode database);

/* Removes the log and the index, now that the path leads to another database. The log is kept as
 * `log_copy`, unless that is NULL. The caller has the turn (users.h), if there is a board. */
errand_status side_files_remove(struct file *file, uint64_t database_id, const char *log_copy);
