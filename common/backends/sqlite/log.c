#include "backends/sqlite/log.h"

#include "job/clock.h"

enum {
    SYNC_WAIT_MS = 20, /* after that, whoever made the commit may have died */
    CATCH_UP_WAIT_MS = 2,
    OVERGROWN_WAIT_MS = 100,
};

uint32_t log_number_commit(struct db *db) {
    return db->board ? ++db->board->last_commit : 0;
}

uint32_t log_last_commit(const struct db *db) {
    return db->board->last_commit;
}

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

int log_sync(struct db *db, uint32_t commit) {
    sqlite3_file *log = NULL;
    int code = sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (code == SQLITE_OK)
        code = log->pMethods->xSync(log, SQLITE_SYNC_NORMAL);
    if (code == SQLITE_OK && db->board)
        announce_sync(db->board, commit);
    return code;
}

void log_await_sync(struct db *db, uint32_t commit) {
    struct board_file *board = db->board;
    int64_t until_ms = clock_steady_ms() + SYNC_WAIT_MS;
    for (uint32_t seen; seen = board->synced.rings, is_before(board->last_synced, commit);) {
        int64_t left_ms = until_ms - clock_steady_ms();
        if (left_ms <= 0) {
            log_sync(db, commit);
            return;
        }
        bell_wait(&board->synced, seen, left_ms * 1000);
    }
}

void log_checkpoint_if_due(struct db *db, int pages) {
    if (pages < db->checkpoint_pages)
        return;
    int logged = 0, copied = 0;
    int code =
        sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_PASSIVE, &logged, &copied);

    /* The log starts over only if nothing was written meanwhile, so the rest is copied with writers
     * held off. That is brief unless there is a long reader, who is waited for once in a while. */
    int64_t now_ms = clock_steady_ms();
    bool insist = pages >= OVERGROWN_PAGES && now_ms >= db->insisted_ms + 5 * OVERGROWN_WAIT_MS;
    if (!insist && (code != SQLITE_OK || copied < logged))
        return;
    db->give_up_ms = now_ms + (insist ? OVERGROWN_WAIT_MS : CATCH_UP_WAIT_MS);
    code = sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    if (code != SQLITE_OK && insist)
        db->insisted_ms = now_ms;
}
