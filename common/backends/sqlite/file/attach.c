#include "backends/sqlite/file/attach.h"

#include "backends/sqlite/file/fingerprint.h"
#include "backends/sqlite/file/side_files.h"
#include "backends/sqlite/file/space.h"
#include "backends/sqlite/file/suspension.h"
#include "backends/sqlite/file/users.h"
#include "backends/sqlite/format/schema.h"
#include "job/clock.h"

/* Workers look at their files twice a second, and let go of those that were replaced. */
enum { OTHERS_WAIT_MS = 3000 };

/* A file that turns out to be another program's gets no board. */
static errand_status open_board_if_present(struct file *file) {
    uint64_t id = inode_id(file->board_path);
    if (!file->board.shared)
        return id ? board_open(&file->board, file->path) : ERRAND_OK;
    return id == file->board.id ? ERRAND_OK : board_reopen(&file->board, file->path);
}

static errand_status require_same(const struct file *file, struct inode database) {
    return inode_id(file->path) == database.id
               ? ERRAND_OK
               : errand_fail(ERRAND_REJECTED, "%s keeps being replaced", file->path);
}

/* Live workers may still have a board that was removed. */
static errand_status create_board(struct file *file, struct db *db, bool had_log) {
    db_begin_read(db);
    bool has_workers = db_execute(db, "SELECT count(*) FROM errand_workers WHERE ended IS NULL");
    errand_status status = db_end(db);
    if (status || (status = board_open(&file->board, file->path)))
        return status;
    if (had_log && has_workers)
        board_give_grace(&file->board);
    db->board = file->board.shared;
    return ERRAND_OK;
}

static errand_status read_file(struct file *file, struct db *db, struct inode database) {
    bool had_log = inode_id(file->log_path) != 0;
    file->stamp_without_log = had_log ? 0 : database.stamp;
    if (db->board && database.size > 0 && db->board->database && !fingerprint_expects_log(db))
        db->board->is_replaced = true; /* by a backup, in place */
    errand_status status = db_configure(db);
    if (!status && !(status = require_same(file, database)))
        status = schema_prepare(db, file->settings->share_db, had_log);
    if (!status && !db->board)
        status = create_board(file, db, had_log);
    if (!status && db->board->is_replaced && !(status = require_same(file, database)))
        status = file->adopt(file, db);
    if (status && db->cause == CAUSE_FULL_DISK)
        return space_fail(file);
    file->is_damaged |= status && db->cause == CAUSE_DAMAGE;
    bool may_checkpoint = !had_log && require_same(file, database) == ERRAND_OK;
    if (status)
        db_disconnect(db, may_checkpoint);
    return status;
}

static errand_status note_files(struct file *file, struct inode database) {
    file->log_id = inode_id(file->log_path);
    file->index_id = inode_id(file->index_path);
    errand_status status = require_same(file, database);
    if (status)
        return status;
    file->database_id = database.id;
    file->first_stamp = database.stamp;
    file->seen_size = database.size;
    atomic_compare_exchange_strong(&file->board.shared->database, &(uint64_t){0}, database.id);
    users_join(file);
    return ERRAND_OK;
}

static errand_status try_to_attach(struct file *file, bool may_create) {
    struct inode database = inode_look(file->path);
    if (!database.id)
        return errand_fail(ERRAND_UNAVAILABLE, "%s has been moved or removed", file->path);
    if (!may_create && database.size == 0)
        return errand_fail(ERRAND_REJECTED, "%s has been replaced by an empty file", file->path);
    struct db db;
    errand_status status = open_board_if_present(file);
    if (status || (status = db_open(&db, file->path, NULL)))
        return status;
    if ((db.board = file->board.shared))
        space_make_room(file); /* for the log's index */
    if (!(status = require_same(file, database)) &&
        !(status = side_files_reconcile(file, &db, database)) &&
        !(status = read_file(file, &db, database)) && !(status = note_files(file, database)))
        db_move(file->first, &db);
    db_disconnect(&db, false);
    return status;
}

errand_status attach(struct file *file, bool may_create) {
    int64_t give_up_ms = clock_steady_ms() + OTHERS_WAIT_MS;
    for (int tries = 1;; tries++) {
        file->is_damaged = false;
        suspension_defer();
        errand_status status = try_to_attach(file, may_create);
        suspension_allow();
        if (status != ERRAND_REJECTED)
            return status;
        if (clock_steady_ms() >= give_up_ms)
            return ERRAND_UNAVAILABLE;
        /* Two that ask at the same moment each take the other for a user. */
        g_usleep(g_random_int_range(50, 500 * MIN(tries, 40)));
    }
}
