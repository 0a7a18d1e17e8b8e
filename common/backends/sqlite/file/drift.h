/* Notices that the files which a process has open are no longer the ones at their paths. */
#pragma once

#include "backends/sqlite/file/file.h"

/* Costs one stat of the database. The other files are looked at now and then, or if the check
 * is to be `thorough`. `db` is any connection to the file. What it finds is also noted in
 * file->drift, for follow.h to act on. */
enum drift drift_find(struct file *file, const struct db *db, bool thorough);

/* Whether the path that was given now leads to a file of another name. That is not followed. */
bool drift_is_relinked(const struct file *file);

/* Opens a further connection to the files that `file` has. ERRAND_REJECTED if they have drifted. */
errand_status drift_open_same(struct file *file, struct db *db);
