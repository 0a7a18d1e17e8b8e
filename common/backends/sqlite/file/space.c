#include "backends/sqlite/file/space.h"

#include "backends/sqlite/file/inode.h"
#include "job/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MB = 1 << 20,
    NEARLY_FULL = 32 * MB,
    CLEANUP_ROOM = MB / 8, /* what workers leave */
    WORK_ROOM = MB / 4,    /* what submits leave, beside the reserve */
    RESERVE_MIN = MB / 4,
    RESERVE_MAX = 16 * MB,
    SPARE_PAGES = 16, /* what submits leave of the free pages inside the database */
    RECHECK_MS = 5,   /* too short a time to fill what NEARLY_FULL leaves */
};

static bool can_allocate(const struct file *file, int64_t bytes, bool otherwise) {
    g_autofree char *folder = g_path_get_dirname(file->path);
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return otherwise;
    bool can = bytes == 0 || posix_fallocate(fd, 0, bytes) == 0;
    close(fd);
    return can;
}

/* The disk's figures show neither a user's quota, nor what is left of the blocks kept for root. */
static bool has_free(const struct file *file, int64_t bytes) {
    struct statvfs disk;
    if (fstatvfs(file->board.fd, &disk) != 0 || disk.f_blocks == 0)
        return true;
    bool is_available = (int64_t)(disk.f_bavail * disk.f_frsize) >= bytes;
    bool is_doubtful = is_available ? file->board.shared->has_hit_limit
                                    : (int64_t)(disk.f_bfree * disk.f_frsize) >= bytes &&
                                          bytes < NEARLY_FULL && geteuid() == 0;
    return is_doubtful ? can_allocate(file, bytes, is_available) : is_available;
}

static int64_t reserve_held(const struct file *file) {
    struct stat board;
    return fstat(file->board.fd, &board) == 0 ? board.st_size - (off_t)sizeof(struct board_file)
                                              : 0;
}

/* It grows in whole steps, so that it is seldom touched. */
static int64_t reserve_wanted(const struct file *file) {
    return MIN(RESERVE_MIN * (1 + file->seen_size / 4 / RESERVE_MIN), RESERVE_MAX);
}

static bool cut_reserve(const struct file *file, int64_t size) {
    return ftruncate(file->board.fd, (off_t)sizeof(struct board_file) + size) == 0;
}

static void fill_reserve(const struct file *file, int64_t held, int64_t wanted) {
    if (posix_fallocate(file->board.fd, sizeof(struct board_file), wanted) == 0)
        file->board.shared->has_hit_limit = false;
    else
        cut_reserve(file, held);
}

bool space_make_room(struct file *file) {
    bool is_cramped = file->board.shared->has_hit_limit || !has_free(file, NEARLY_FULL);
    int64_t held = reserve_held(file), wanted = reserve_wanted(file);
    if (is_cramped && held > 0 && !has_free(file, WORK_ROOM))
        cut_reserve(file, 0);
    else if (held < wanted && has_free(file, wanted - held + 2 * (int64_t)WORK_ROOM))
        fill_reserve(file, held, wanted);
    return is_cramped;
}

void space_begin(struct db *db) {
    struct file *file = db->file;
    db->began_ms = clock_steady_ms();
    db->is_cramped = false;
    if (db->began_ms < file->roomy_until_ms)
        return;
    db->is_cramped = space_make_room(file);
    file->roomy_until_ms = db->is_cramped ? 0 : db->began_ms + RECHECK_MS;
    if (db->is_cramped && !db->borrowed)
        db->pages_before = db_execute(db, "PRAGMA page_count");
}

/* A new page takes room twice: in the log, and then in the database. */
static bool has_room(struct db *db, int64_t pages, int64_t margin) {
    int64_t growth = pages * db_execute(db, "PRAGMA page_size") - inode_look(db->path).size;
    return has_free(db->file, 2 * MAX(growth, 0) + margin);
}

static bool may_commit(struct db *db) {
    int64_t pages = db_execute(db, "PRAGMA page_count");
    if (!db->is_cramped)
        return has_room(db, pages, WORK_ROOM);
    if (!db->is_submit)
        return pages <= db->pages_before ||
               has_room(db, pages, db->file->cleanups > 0 ? 0 : CLEANUP_ROOM);
    return db_execute(db, "PRAGMA freelist_count") >= SPARE_PAGES ||
           (reserve_held(db->file) > 0 && has_room(db, pages, WORK_ROOM));
}

void space_check(struct db *db) {
    bool may_be_large = db->is_submit && clock_steady_ms() >= db->began_ms + RECHECK_MS;
    if (!(db->is_cramped || may_be_large) || may_commit(db) || db->status)
        return;
    db_fail(db, ERRAND_UNAVAILABLE, "the disk is full");
    db->cause = CAUSE_FULL_DISK;
}

bool space_is_wanted_from_log(const struct db *db) {
    return db->is_cramped && !has_free(db->file, 4 * inode_look(db->file->log_path).size);
}

errand_status space_fail(struct file *file) {
    if (file->board.shared && has_free(file, NEARLY_FULL)) {
        cut_reserve(file, 0);
        file->board.shared->has_hit_limit = true;
    }
    int64_t needed =
        reserve_wanted(file) + 2 * (int64_t)WORK_ROOM + inode_look(file->log_path).size;
    return errand_fail(ERRAND_UNAVAILABLE,
                       "the disk of %s is full; free at least %" PRId64
                       " MB on it, or remove jobs, as with `errand-worker delete --all --state "
                       "done`",
                       file->path, needed / MB + 1);
}
