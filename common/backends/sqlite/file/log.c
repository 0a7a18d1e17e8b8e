#include "backends/sqlite/file/log.h"

#include "backends/sqlite/file/checkpoint.h"
#include "backends/sqlite/file/drift.h"
#include "backends/sqlite/file/follow.h"
#include "backends/sqlite/file/inode.h"
#include "backends/sqlite/file/space.h"
#include "job/clock.h"

enum {
    SYNC_WAIT_MS = 20, /* after that, whoever made the commit may have died */
    MAKE_ROOM_WAIT_MS = 100,
    EMPTYING_WAIT_MS = 1000,
};

static bool is_before(uint32_t commit, uint32_t other) {
    return (int32_t)(commit - other) < 0;
}

static void announce_sync(struct board_file *board, uint32_t commit) {
    uint32_t known = board->last_synced;
    while (is_before(known, commit) &&
           !atomic_compare_exchange_weak(&board->last_synced, &known, commit))
        continue;
    bell_ring(&board->synced);
}

static int sync_file(struct db *db) {
    sqlite3_file *log = NULL;
    int code = sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    return code == SQLITE_OK ? log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) : code;
}

/* Linux does not write again what a failed sync left out, and recovery would end at that gap. So
 * after one, nothing is safe until the log has been moved into the database. */
static bool sync_up_to(struct db *db, uint32_t commit) {
    struct board_file *board = db->board;
    uint32_t failures = board->failed_syncs;
    if ((failures && !checkpoint_and_empty(db, clock_steady_ms() + EMPTYING_WAIT_MS)) ||
        sync_file(db)) {
        board->failed_syncs++;
        return false;
    }
    atomic_compare_exchange_strong(&board->failed_syncs, &failures, 0);
    announce_sync(board, commit);
    return true;
}

static void release(struct db *db) {
    db_take_error(db);
    follow_release(db);
}

uint32_t log_last_commit(const struct db *db) {
    return db->board->last_commit;
}

void log_await_sync(struct db *db, uint32_t commit) {
    struct board_file *board = db->board;
    int64_t until_ms = clock_steady_ms() + SYNC_WAIT_MS;
    for (uint32_t seen; seen = board->synced.rings, is_before(board->last_synced, commit);) {
        int64_t left_ms = until_ms - clock_steady_ms();
        if (left_ms <= 0) {
            if (follow_hold(db))
                sync_up_to(db, commit); /* if that fails, the jobs have no ids to mix up */
            release(db);
            return;
        }
        bell_wait(&board->synced, seen, left_ms * 1000);
    }
}

void log_checkpoint(struct db *db) {
    if (follow_hold(db))
        checkpoint_in_passing(db);
    release(db);
}

/* A sync takes long enough for the file to be replaced meanwhile, and then nobody gets an id. */
static errand_status make_durable(struct db *db, uint32_t commit) {
    bool is_synced = sync_up_to(db, commit);
    enum drift drift = drift_find(db->file, db, false);
    uint64_t present_id = drift == DRIFT_MOVED ? inode_id(db->path) : 0;
    db->was_replaced =
        drift == DRIFT_OVERWRITTEN || (present_id && present_id != db->file->database_id);
    if (drift >= DRIFT_RELINKED)
        return errand_fail(ERRAND_UNAVAILABLE, "%s was replaced or removed during a commit",
                           db->path);
    if (!is_synced)
        return errand_fail(ERRAND_UNAVAILABLE,
                           "%s: disk I/O error in a sync, so the last change is made but not safe",
                           db->path);
    return ERRAND_OK;
}

static void keep_short(struct db *db, errand_status status) {
    bool is_full = status && db->cause == CAUSE_FULL_DISK;
    if (is_full || (db->log_pages > 0 && space_is_wanted_from_log(db))) {
        g_autofree char *error = g_strdup(errand_last_error());
        checkpoint_and_empty(db, clock_steady_ms() + MAKE_ROOM_WAIT_MS);
        errand_fail(status, "%s", error);
    } else if (!status && db->log_pages > 0 && db->log_pages >= db->checkpoint_pages) {
        checkpoint_to_shorten(db);
    }
}

errand_status log_commit(struct db *db) {
    if (!db->file || db->borrowed || !db->writing)
        return db_end(db);
    bool must_sync = db->durable && !db->status;
    uint32_t commit = must_sync ? ++db->board->last_commit : 0;
    follow_hold(db);
    errand_status status = db_end(db);
    if (!status && must_sync)
        status = make_durable(db, commit);
    keep_short(db, status);
    follow_release(db);
    return status;
}
