#include "backends/sqlite/file/drift.h"

#include "backends/sqlite/file/fingerprint.h"
#include "job/clock.h"

static enum drift find_in_content(struct file *file, const struct db *db, struct inode database) {
    if (database.stamp == file->seen_stamp || fingerprint_is_known(db->board, database))
        return DRIFT_NONE;
    enum pairing pairing = fingerprint_compare(db);
    if (pairing == PAIR_DIFFERS || !fingerprint_expects_log(db))
        return DRIFT_OVERWRITTEN;
    if (pairing == PAIR_LOG_IS_EMPTY)
        return DRIFT_CACHE;
    fingerprint_accept(db, database, pairing);
    return DRIFT_NONE;
}

static bool has_same_side_files(const struct file *file) {
    return inode_id(file->log_path) == file->log_id && inode_id(file->index_path) == file->index_id;
}

static enum drift find(struct file *file, const struct db *db, bool thorough) {
    struct inode database = inode_look(file->path);
    if (database.id != file->database_id)
        return DRIFT_MOVED;
    file->seen_size = database.size;
    enum drift drift = find_in_content(file, db, database);
    int64_t now_ms = clock_steady_ms();
    bool is_due = atomic_exchange(&file->side_files_seen_ms, now_ms) != now_ms;
    if (drift == DRIFT_OVERWRITTEN || !(is_due || thorough || drift))
        return drift;
    if (!has_same_side_files(file))
        return DRIFT_SIDE_FILES;
    return drift || inode_id(file->board_path) == file->board.id ? drift : DRIFT_BOARD;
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
