#include "backends/sqlite/file/follow.h"

#include "backends/sqlite/file/attach.h"
#include "backends/sqlite/file/checkpoint.h"
#include "backends/sqlite/file/drift.h"
#include "backends/sqlite/file/inode.h"
#include "backends/sqlite/file/suspension.h"
#include "backends/sqlite/file/users.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

enum { RELEASE_WAIT_MS = 5000, RESCUE_WAIT_MS = 1000, CONNECT_TRIES = 3 };

void follow_enlist(struct file *file, struct db *db) {
    db->file = file;
    db->path = file->path;
    db->board = file->board.shared;
    db->checkpoint_pages = CHECKPOINT_PAGES;
    pthread_mutex_lock(&file->lock);
    file->connections = g_slist_prepend(file->connections, db);
    pthread_mutex_unlock(&file->lock);
}

void follow_forget(struct db *db) {
    struct file *file = db->file;
    pthread_mutex_lock(&file->lock);
    file->connections = g_slist_remove(file->connections, db);
    db_disconnect(db, false);
    pthread_mutex_unlock(&file->lock);
}

/* The latest commits are only in the log, which no longer lies beside their database. */
static bool rescue_log(struct file *file) {
    struct db db = {.path = file->path, .board = file->board.shared};
    db_move(&db, file->first);
    bool is_rescued = checkpoint_and_empty(&db, clock_steady_ms() + RESCUE_WAIT_MS);
    db_move(file->first, &db);
    return is_rescued;
}

static void disconnect_all(struct file *file, bool may_checkpoint) {
    suspension_defer();
    for (const GSList *link = file->connections; link; link = link->next)
        db_disconnect(link->data, may_checkpoint);
    users_leave(file);
    suspension_allow();
}

static errand_status detach(struct file *file, enum drift drift) {
    bool is_rescued = (drift != DRIFT_MOVED && drift != DRIFT_SIDE_FILES) || rescue_log(file);
    uint64_t present_id = inode_id(file->path);
    /* It stays open, so that the work goes on unharmed if it comes back. */
    if (!present_id)
        return errand_fail(ERRAND_UNAVAILABLE, "%s has been moved or removed", file->path);
    if (drift == DRIFT_SIDE_FILES && !is_rescued)
        return errand_fail(ERRAND_UNAVAILABLE,
                           "the -wal or -shm file of %s has been removed, and the jobs in it "
                           "cannot be saved yet",
                           file->path);
    if (present_id != file->database_id && file->board.shared->database == file->database_id)
        file->board.shared->is_replaced = true;
    disconnect_all(file, false);
    return ERRAND_OK;
}

/* Under the lock. */
static errand_status catch_up(struct file *file) {
    if (drift_is_relinked(file))
        return errand_fail(ERRAND_UNAVAILABLE,
                           "%s now leads to another file, through a symbolic link; restart this "
                           "program to use that one",
                           file->linked_path ? file->linked_path : file->path);
    int64_t give_up_ms = clock_steady_ms() + RELEASE_WAIT_MS;
    while (file->drift > DRIFT_BOARD && file->holds > 0)
        if (!cond_wait_until(&file->released, &file->lock, give_up_ms))
            return errand_fail(ERRAND_UNAVAILABLE,
                               "%s has been replaced, and this process is still using the old one",
                               file->path);
    errand_status status = ERRAND_OK;
    enum drift drift = file->drift;
    if (drift > DRIFT_BOARD && file->first->is_connected)
        drift = drift_find(file, file->first, true);
    if (drift == DRIFT_BOARD && !(status = board_reopen(&file->board, file->path)))
        users_join(file);
    if (drift > DRIFT_BOARD && file->first->is_connected)
        status = detach(file, drift);
    if (drift > DRIFT_BOARD && !status)
        status = attach(file, false);
    if (!status)
        file->drift = DRIFT_NONE;
    if (!status && drift > DRIFT_CACHE)
        report(file->settings, ERRAND_LEVEL_WARNING, "store",
               "%s%s has been replaced; going on with the new one",
               drift == DRIFT_SIDE_FILES ? "the -wal or -shm file of " : "", file->path);
    return status;
}

static errand_status connect_db(struct file *file, struct db *db) {
    errand_status status = ERRAND_REJECTED;
    for (int tries = 0; status == ERRAND_REJECTED && tries < CONNECT_TRIES; tries++) {
        if ((file->drift && (status = catch_up(file))) || db->is_connected)
            return file->drift ? status : ERRAND_OK;
        struct db new = {0};
        if (!(status = drift_open_same(file, &new)))
            db_move(db, &new);
    }
    return status == ERRAND_REJECTED ? ERRAND_UNAVAILABLE : status;
}

/* Callers go on until db_end(), and some ask SQLite directly. They get an empty database to ask. */
static void fail(struct db *db, errand_status status) {
    db_fail(db, status, "%s", errand_last_error());
    if (!db->handle)
        sqlite3_open_v2(":memory:", &db->handle, SQLITE_OPEN_READWRITE, NULL);
}

bool follow_hold(struct db *db) {
    struct file *file = db->file;
    if (!file || db->holds++ > 0)
        return !file || db->is_connected;
    pthread_mutex_lock(&file->lock);
    errand_status status = connect_db(file, db);
    if (status)
        fail(db, status);
    file->holds++;
    pthread_mutex_unlock(&file->lock);
    return status == ERRAND_OK;
}

void follow_release(struct db *db) {
    struct file *file = db->file;
    if (!file || --db->holds > 0)
        return;
    pthread_mutex_lock(&file->lock);
    if (!db->is_connected)
        db_disconnect(db, false);
    if (--file->holds == 0)
        pthread_cond_broadcast(&file->released);
    pthread_mutex_unlock(&file->lock);
}

void follow_finish(struct file *file) {
    enum drift drift = file->first->is_connected ? drift_find(file, file->first, true) : DRIFT_NONE;
    if (drift == DRIFT_MOVED || drift == DRIFT_SIDE_FILES)
        rescue_log(file);
    disconnect_all(file, drift <= DRIFT_CACHE || drift == DRIFT_RELINKED);
    g_slist_free(g_steal_pointer(&file->connections));
    file->first->file = NULL;
}
