/* Before 3.51.3, SQLite can lose commits if the log starts over just as a checkpoint begins. Any
 * transaction on a second connection, the guard, rules that out: it either keeps the log from
 * starting over, or the checkpoint from copying anything. */
#include "backends/sqlite/file/checkpoint.h"

#include "backends/sqlite/file/drift.h"
#include "backends/sqlite/file/fingerprint.h"
#include "backends/sqlite/file/suspension.h"
#include "job/clock.h"

enum { CATCH_UP_WAIT_MS = 2, OVERGROWN_WAIT_MS = 100 };

struct copying {
    int logged, copied; /* pages; -1 if there was no checkpoint */
    int code;
};

static const struct copying not_begun = {-1, -1, SQLITE_BUSY};

static bool open_guard(struct db *db) {
    struct db guard = {0};
    if (db->guard || drift_open_same(db->file, &guard))
        return db->guard != NULL;
    db->guard = g_new(struct db, 1);
    *db->guard = (struct db){.path = db->path, .board = db->board};
    db_move(db->guard, &guard);
    return true;
}

static void begin_guarding(struct db *guard) {
    db_begin_read(guard);
    db_execute(guard, "SELECT version FROM errand_format");
}

static struct copying copy(struct db *db, int mode) {
    struct copying pages;
    uint64_t stamp = db->file ? inode_look(db->path).stamp : 0;
    if (db->file && drift_find(db->file, db, false) >= DRIFT_MOVED)
        return not_begun;
    suspension_defer();
    if (db->file)
        fingerprint_before_checkpoint(db);
    pages.code = sqlite3_wal_checkpoint_v2(db->handle, "main", mode, &pages.logged, &pages.copied);
    if (pages.code == SQLITE_IOERR)
        db->board->failed_syncs++;
    bool holds_up_writers = db->guard && db->guard->writing;
    if (db->file)
        fingerprint_after_checkpoint(db, stamp, pages.copied,
                                     pages.copied == pages.logged && !holds_up_writers);
    suspension_allow();
    return pages;
}

static struct copying copy_under_guard(struct db *db) {
    return db->guard->status ? not_begun : copy(db, SQLITE_CHECKPOINT_PASSIVE);
}

static struct copying copy_beside_writers(struct db *db) {
    if (!open_guard(db))
        return not_begun;
    begin_guarding(db->guard);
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

void checkpoint_in_passing(struct db *db) {
    copy_beside_writers(db);
}

/* The log starts over only if nothing was written during the checkpoint, so the rest is copied with
 * writers held off. That is brief unless there is a long reader, who is waited for once in a while.
 */
void checkpoint_to_shorten(struct db *db) {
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

/* A checkpoint that empties the log holds the write lock, which is guard enough. But if it cannot
 * get that lock, SQLite copies what it can without. */
static int wait_or_guard(void *context, int tries) {
    struct db *db = context;
    if (db_wait_for_lock(db, tries))
        return 1;
    if (db->guard && sqlite3_get_autocommit(db->guard->handle))
        begin_guarding(db->guard);
    return 0;
}

/* A connection without a file is to one that has drifted, and to which errand writes no more. */
bool checkpoint_and_empty(struct db *db, int64_t give_up_ms) {
    if (db->file && !open_guard(db))
        return false;
    db->give_up_ms = give_up_ms;
    sqlite3_busy_handler(db->handle, wait_or_guard, db);
    struct copying pages = copy(db, SQLITE_CHECKPOINT_TRUNCATE);
    sqlite3_busy_handler(db->handle, db_wait_for_lock, db);
    if (db->guard && !sqlite3_get_autocommit(db->guard->handle))
        db_end(db->guard);
    return pages.code == SQLITE_OK;
}
