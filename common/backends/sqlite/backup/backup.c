/* Copies a store that is in use. Readers hold up no writer, so the work goes on meanwhile. */
#include "backends/sqlite/backup/backup.h"

#include "backends/sqlite/file/inode.h"
#include "backends/sqlite/file/soundness.h"

#include <errno.h>
#include <sys/stat.h>

static bool has_errands_tables(const char *path) {
    struct db db;
    if (db_open(&db, path, WITHOUT_LOG))
        return false;
    db_begin_read(&db);
    bool has = db_execute(&db, "SELECT count(*) FROM sqlite_schema WHERE name = 'errand_format'");
    db_end(&db);
    db_close(&db);
    return has;
}

/* Looking at a backup, as with `status`, leaves a board beside it too, but commits nothing. */
static bool is_used_as_store(const char *path) {
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    g_autofree char *board_path = g_strconcat(path, "-errand", NULL);
    struct board board = {0};
    bool is_used = inode_look(log).size > 0 ||
                   (inode_id(board_path) && board_open(&board, path) == ERRAND_OK &&
                    (board.shared->last_commit || board.shared->salt));
    board_close(&board);
    return is_used;
}

static bool is_part_of(const struct file *file, const char *path) {
    g_autofree char *journal = g_strconcat(file->path, "-journal", NULL);
    const char *const parts[] = {file->path,       file->log_path, file->index_path,
                                 file->board_path, journal,        NULL};
    return g_strv_contains(parts, path) || inode_id(path) == inode_id(file->path);
}

/* Only an earlier backup may be replaced, or an empty file such as mktemp makes. */
static errand_status check_target(const struct file *file, const char *path) {
    struct stat target;
    if (is_part_of(file, path))
        return errand_fail(ERRAND_INVALID, "%s is part of the store itself; name another file",
                           path);
    if (lstat(path, &target) != 0)
        return errno == ENOENT ? ERRAND_OK
                               : errand_fail(ERRAND_UNAVAILABLE, "cannot write %s: %s", path,
                                             g_strerror(errno));
    if (!S_ISREG(target.st_mode))
        return errand_fail(ERRAND_INVALID, "%s is not a plain file; name one for the backup", path);
    if (is_used_as_store(path))
        return errand_fail(ERRAND_INVALID, "%s is a store, not a backup; name another file", path);
    if (target.st_size > 0 && !has_errands_tables(path))
        return errand_fail(ERRAND_INVALID,
                           "%s exists and is not a backup of errand's; remove it, or name another "
                           "file",
                           path);
    return ERRAND_OK;
}

errand_status sqlite_backup(struct backend *backend, const char *path, errand_backup_info *info) {
    struct file *file = &((struct store *)backend)->file;
    g_autofree char *target = copy_resolve(path);
    struct db source;
    errand_status status = g_str_has_suffix(path, "/")
                               ? errand_fail(ERRAND_INVALID, "%s is a folder; name a file", path)
                               : check_target(file, target);
    if (status || (status = file_connect(file, &source)))
        return status;
    struct copy copy;
    if (!(status = copy_init(&copy, target)))
        status = copy_fill(&copy, &source);
    db_close(&source);
    /* A damaged store must not take the place of the last good backup. */
    if (!status && !(status = copy_inspect(&copy, file->path, info)))
        status = copy_publish(&copy);
    copy_finish(&copy);
    return status;
}
