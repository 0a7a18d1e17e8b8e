/* A copy of a database, which is made under a name of its own and renamed once it is whole. */
#pragma once

#include "backends/sqlite/file/db.h"

#include <errand/backup.h>

struct copy {
    char *path, *final_path;
    int fd; /* locked, so that a leftover of a killed process can be told from work in progress */
    bool is_ours;
};

/* Makes an empty, private file beside `final_path`. copy_finish() follows, whatever this returns.
 */
errand_status copy_init(struct copy *copy, const char *final_path);
/* Removes the file, unless it was published. */
void copy_finish(struct copy *copy);

/* Fills it, in one read transaction of `source`. Having no log, it is a single file. */
errand_status copy_fill(struct copy *copy, struct db *source);

/* Checks that it is a sound store of errand's, and counts what is in it. An error calls it `name`.
 */
errand_status copy_inspect(const struct copy *copy, const char *name, errand_backup_info *info);

/* Renames it, durably. */
errand_status copy_publish(struct copy *copy);

/* The file that a path names, with links resolved. It need not exist. Free it with g_free(). */
char *copy_resolve(const char *path);
