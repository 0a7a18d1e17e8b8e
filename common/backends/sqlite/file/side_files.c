#include "backends/sqlite/file/side_files.h"

#include "backends/sqlite/file/fingerprint.h"
#include "backends/sqlite/file/soundness.h"
#include "backends/sqlite/file/users.h"
#include "job/report.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum finding { ALL_WELL, OTHER_DATABASE, STALE_LOG, IN_USE_OTHERWISE };

static enum finding examine(struct file *file, const struct db *db, struct inode database) {
    uint64_t last_id = db->board ? db->board->database : 0;
    bool is_other = last_id && last_id != database.id;
    if (is_other && users_exist(file, last_id))
        return STALE_LOG;
    uint64_t log_id = inode_id(file->log_path), index_id = inode_id(file->index_path);
    if (users_have_other_side_files(file, database.id, log_id, index_id))
        return IN_USE_OTHERWISE;
    if (fingerprint_compare(db) == PAIR_DIFFERS)
        return users_hold_sqlite_lock(db) ? IN_USE_OTHERWISE : STALE_LOG;
    if (!(log_id && index_id) && fingerprint_expects_log(db) && users_hold_sqlite_lock(db))
        return IN_USE_OTHERWISE;
    return is_other ? OTHER_DATABASE : ALL_WELL;
}

static void note_other_database(struct board_file *board, uint64_t database_id) {
    board->is_replaced = true;
    board->known_stamp = 0;
    board->database = database_id;
}

errand_status side_files_remove(struct file *file, uint64_t database_id, const char *log_copy) {
    struct board_file *board = file->board.shared;
    if (board)
        board->is_replaced = true;
    g_autofree char *journal = g_strconcat(file->path, "-journal", NULL);
    unlink(journal); /* left by a process that was killed while it gave the old file a log */
    if ((unlink(file->index_path) != 0 && errno != ENOENT) ||
        ((log_copy ? rename(file->log_path, log_copy) : unlink(file->log_path)) != 0 &&
         errno != ENOENT))
        return errand_fail(ERRAND_UNAVAILABLE, "cannot remove the old log of %s: %s", file->path,
                           g_strerror(errno));
    if (board)
        note_other_database(board, database_id);
    return ERRAND_OK;
}

/* The database must be whole without the log. It is not while it is still being copied. */
static errand_status set_log_aside(struct file *file, struct inode database) {
    bool has_content = inode_look(file->log_path).size > 0;
    errand_status status = database.size > 0 ? soundness_check_alone(file->path) : ERRAND_OK;
    if (status) {
        file->is_damaged = true;
        return errand_fail(status,
                           "%s; it has been replaced or overwritten, and `errand-worker restore "
                           "FILE` puts a backup in its place",
                           errand_last_error());
    }
    g_autofree char *copy = g_strconcat(file->log_path, ".stale", NULL);
    status = side_files_remove(file, database.id, has_content ? copy : NULL);
    if (!status && has_content)
        report(file->settings, ERRAND_LEVEL_WARNING, "store",
               "%s has been replaced, so the log of the file before it was set aside as %s",
               file->path, copy);
    return status;
}

static errand_status act(struct file *file, enum finding finding, struct inode database) {
    if (finding == IN_USE_OTHERWISE)
        return errand_fail(ERRAND_REJECTED,
                           "%s is open in another process under another name, or since before it "
                           "or its -wal or -shm file was replaced; stop that process first",
                           file->path);
    if (finding == STALE_LOG)
        return set_log_aside(file, database);
    if (finding == OTHER_DATABASE)
        note_other_database(file->board.shared, database.id);
    return ERRAND_OK;
}

/* The name under which errand has opened it before keeps working, so a snapshot made of hard links
 * does no harm. */
static errand_status refuse_second_name(const struct file *file, struct inode database) {
    const struct board_file *board = file->board.shared;
    if (database.links < 2 || (board && (!board->database || board->database == database.id)))
        return ERRAND_OK;
    return errand_fail(ERRAND_INVALID,
                       "%s is a hard link, and each of its names would have a log of its own; use "
                       "the original name, a symbolic link or a copy",
                       file->path);
}

errand_status side_files_reconcile(struct file *file, struct db *db, struct inode database) {
    errand_status status = refuse_second_name(file, database);
    if (status)
        return status;
    enum finding finding = examine(file, db, database);
    if (finding == ALL_WELL || finding == IN_USE_OTHERWISE)
        return act(file, finding, database);

    if (!db->board && (status = board_open(&file->board, file->path)))
        return status;
    db->board = file->board.shared;
    if (!users_take_turn(file))
        return errand_fail(ERRAND_REJECTED, "another process is replacing %s", file->path);
    /* Another process may have had its turn first. */
    status = inode_id(file->path) == database.id
                 ? act(file, examine(file, db, database), database)
                 : errand_fail(ERRAND_REJECTED, "%s keeps being replaced", file->path);
    users_end_turn(file);
    return status;
}
