/* All the slow work of a restore is done on a copy, while the store goes on and the backup stays as
 * it is. */
#include "backends/sqlite/backup/backup.h"
#include "backends/sqlite/file/fingerprint.h"
#include "backends/sqlite/file/soundness.h"

#include <errno.h>
#include <sys/stat.h>

static errand_status check_source(const char *path, const char *store_path) {
    struct stat source;
    if (stat(path, &source) != 0)
        return errand_fail(errno == ENOENT ? ERRAND_NOT_FOUND : ERRAND_UNAVAILABLE,
                           "cannot open %s: %s", path, g_strerror(errno));
    if (!S_ISREG(source.st_mode))
        return errand_fail(ERRAND_INVALID, "%s is not a plain file", path);
    if (inode_id(path) == inode_id(store_path))
        return errand_fail(ERRAND_INVALID, "%s is the store itself; name a backup", path);
    return ERRAND_OK;
}

/* A copy of a store's folder has its latest jobs in the log, and a board that can vouch for it. */
static errand_status has_own_log(struct db *source, bool *has_log) {
    g_autofree char *board_path = g_strconcat(source->path, "-errand", NULL);
    g_autofree char *log_path = g_strconcat(source->path, "-wal", NULL);
    struct board board = {0};
    if (inode_look(log_path).size > 0 && inode_id(board_path) &&
        board_open(&board, source->path) == ERRAND_OK)
        source->board = board.shared;
    enum pairing pairing = fingerprint_compare(source);
    source->board = NULL;
    board_close(&board);
    *has_log = pairing != PAIR_LOG_IS_EMPTY;
    if (pairing == PAIR_DIFFERS)
        return errand_fail(ERRAND_INVALID,
                           "%s is the log of another file than %s; remove it, and restore again",
                           log_path, source->path);
    return ERRAND_OK;
}

static errand_status fill(struct copy *copy, const char *path) {
    struct db source;
    bool has_log = false;
    errand_status status = db_open(&source, path, WITHOUT_LOG);
    if (status)
        return status;
    if (!(status = has_own_log(&source, &has_log)) && has_log) {
        db_close(&source);
        status = db_open(&source, path, "mode=ro");
    } else if (!status) {
        soundness_check_length(&source);
        status = db_take_error(&source);
    }
    if (!status)
        status = copy_fill(copy, &source);
    db_close(&source);
    return status;
}

/* The copy is left without a log, which is how any process can tell that the store's old log is not
 * this file's, even if the restore is killed before it has removed that. */
static errand_status upgrade(const struct copy *copy) {
    struct db db;
    errand_status status = db_open(&db, copy->path, NULL);
    if (status)
        return status;
    if (!(status = schema_prepare(&db, true, false))) {
        db_execute(&db, "PRAGMA journal_mode = DELETE");
        status = db_take_error(&db);
    }
    db_close(&db);
    return status;
}

errand_status stage_backup(struct copy *copy, const char *path, errand_backup_info *info) {
    g_autofree char *source = copy_resolve(path);
    errand_status status = check_source(source, copy->final_path);
    if (status || (status = fill(copy, source)) || (status = copy_inspect(copy, source, info)))
        return status;
    return upgrade(copy);
}
