#include "backends/sqlite/file/log.h"

#include "job/clock.h"

enum {
    SYNC_WAIT_MS = 20, /* after that, whoever made the commit may have died */
    CATCH_UP_WAIT_MS = 2,
    OVERGROWN_WAIT_MS = 100,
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
    db->give_up_ms = clock_steady_ms() + EMPTYING_WAIT_MS;
    if ((failures &&
         sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL)) ||
        sync_file(db)) {
        board->failed_syncs++;
        return false;
    }
    atomic_compare_exchange_strong(&board->failed_syncs, &failures, 0);
    announce_sync(board, commit);
    return true;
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
            sync_up_to(db, commit); /* if that fails, the jobs have no ids to mix up */
            return;
        }
        bell_wait(&board->synced, seen, left_ms * 1000);
    }
}

/* Before 3.51.3, SQLite can lose commits if the log starts over just as a checkpoint begins. Any
 * transaction on a second connection rules that out: it either keeps the log from starting over, or
 * the checkpoint from copying anything. */
static bool open_guard(struct db *db) {
    struct db *guard = db->guard ? db->guard : g_new(struct db, 1);
    if (db->guard || !db_open(guard, sqlite3_db_filename(db->handle, "main"), db->board, false))
        db->guard = guard;
    else
        g_free(guard);
    return db->guard != NULL;
}

struct copying {
    int logged, copied; /* pages; -1 if there was no checkpoint */
};

static struct copying copy_under_guard(struct db *db) {
    struct copying pages = {-1, -1};
    if (!db->guard->status &&
        sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_PASSIVE, &pages.logged,
                                  &pages.copied) == SQLITE_IOERR)
        db->board->failed_syncs++;
    return pages;
}

static struct copying copy_beside_writers(struct db *db) {
    if (!open_guard(db))
        return (struct copying){-1, -1};
    db_begin_read(db->guard);
    db_execute(db->guard, "SELECT version FROM errand_format");
    struct copying pages = copy_under_guard(db);
    db_end(db->guard);
    return pages;
}

/* Returns whether it copied everything in time. */
static bool copy_without_writers(struct db *db, int64_t until_ms) {
    db_begin_write(db->guard, until_ms);
    struct copying pages;
    while (pages = copy_under_guard(db),
           pages.copied < pages.logged && clock_steady_ms() < until_ms)
        g_usleep(1000);
    db_end(db->guard);
    return pages.logged >= 0 && pages.copied == pages.logged;
}

void log_checkpoint(struct db *db) {
    copy_beside_writers(db);
}

/* The log starts over only if nothing was written during the checkpoint, so the rest is copied with
 * writers held off. That is brief unless there is a long reader, who is waited for once in a while.
 */
static void shorten(struct db *db) {
    struct copying pages = copy_beside_writers(db);
    int64_t now_ms = clock_steady_ms();
    if (pages.logged < db->checkpoint_pages) /* someone else was quicker */
        return;
    if (pages.copied >= db->log_pages)
        copy_without_writers(db, now_ms + CATCH_UP_WAIT_MS);
    else if (pages.logged >= OVERGROWN_PAGES && now_ms >= db->insisted_ms + 5 * OVERGROWN_WAIT_MS &&
             !copy_without_writers(db, now_ms + OVERGROWN_WAIT_MS))
        db->insisted_ms = now_ms;
}

errand_status log_commit(struct db *db) {
    bool must_sync = db->durable && !db->status;
    uint32_t commit = must_sync ? ++db->board->last_commit : 0;
    db->log_pages = 0;
    errand_status status = db_end(db);
    if (status)
        return status;
    if (must_sync && !sync_up_to(db, commit))
        return errand_fail(ERRAND_UNAVAILABLE,
                           "%s: disk I/O error in a sync, so the last change is made but not safe",
                           sqlite3_db_filename(db->handle, "main"));
    if (db->log_pages > 0 && db->log_pages >= db->checkpoint_pages)
        shorten(db);
    return ERRAND_OK;
}
