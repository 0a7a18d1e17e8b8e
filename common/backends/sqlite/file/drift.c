#include "backends/sqlite/file/drift.h"

#include "backends/sqlite/file/fingerprint.h"
#include "job/clock.h"

#include <stdlib.h>
#include <string.h>

/* Commits to a log that was removed are saved once that is noticed (follow.c), and nobody new joins
 * until then (side_files.h). So these files need not be looked at for every commit. */
enum { LOG_CHECK_MS = 1, FULL_CHECK_MS = 100 };

static enum drift find_in_content(struct file *file, const struct db *db, struct inode database) {
    if (database.stamp == file->first_stamp || fingerprint_is_known(db->board, database))
        return DRIFT_NONE;
    enum pairing pairing = fingerprint_compare(db);
    if (pairing == PAIR_DIFFERS || !fingerprint_expects_log(db))
        return DRIFT_OVERWRITTEN;
    if (pairing == PAIR_LOG_IS_EMPTY)
        return DRIFT_CACHE;
    fingerprint_accept(db, database, pairing);
    return DRIFT_NONE;
}

static bool is_due(_Atomic int64_t *next_ms, int64_t now_ms, int64_t interval_ms) {
    if (now_ms < *next_ms)
        return false;
    *next_ms = now_ms + interval_ms;
    return true;
}

bool drift_is_relinked(const struct file *file) {
    g_autofree char *now = realpath(file->linked_path ? file->linked_path : file->path, NULL);
    return now && strcmp(now, file->path) != 0;
}

static enum drift find(struct file *file, const struct db *db, bool thorough) {
    struct inode database = inode_look(file->path);
    if (database.id != file->database_id)
        return DRIFT_MOVED;
    if (file->linked_path && inode_id(file->linked_path) != database.id && drift_is_relinked(file))
        return DRIFT_RELINKED;
    file->seen_size = database.size;
    enum drift drift = find_in_content(file, db, database);
    if (drift == DRIFT_OVERWRITTEN)
        return drift;
    int64_t now_ms = clock_steady_ms();
    bool checks_all = is_due(&file->next_full_check_ms, now_ms, FULL_CHECK_MS) || thorough || drift;
    bool checks_log = is_due(&file->next_log_check_ms, now_ms, LOG_CHECK_MS) || checks_all;
    if ((checks_log && inode_id(file->log_path) != file->log_id) ||
        (checks_all && inode_id(file->index_path) != file->index_id))
        return DRIFT_SIDE_FILES;
    return !drift && checks_all && inode_id(file->board_path) != file->board.id ? DRIFT_BOARD
                                                                                : drift;
}

enum drift drift_find(struct file *file, const struct db *db, bool thorough) {
    enum drift drift = find(file, db, thorough);
    if (drift)
        file->drift = drift;
    return drift;
}

static errand_status require_no_drift(struct file *file, const struct db *db) {
    if (drift_find(file, db, true) == DRIFT_NONE)
        return ERRAND_OK;
    return errand_fail(ERRAND_REJECTED, "%s keeps being replaced", file->path);
}

/* SQLite opens the database first and the other two later, each by its name. */
errand_status drift_open_same(struct file *file, struct db *db) {
    errand_status status = db_open(db, file->path, NULL);
    if (status && inode_id(file->path) != file->database_id)
        return require_no_drift(file, db);
    if (status)
        return status;
    db->board = file->board.shared;
    if (!(status = require_no_drift(file, db)) && !(status = db_configure(db)))
        status = require_no_drift(file, db);
    if (status)
        db_disconnect(db, false);
    return status;
}
