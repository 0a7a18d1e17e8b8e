#include "backends/sqlite/file/users.h"

#include "backends/sqlite/file/inode.h"

#include <fcntl.h>

/* The bytes before the turn are the seats'. Each database has a range after it. */
enum { TURN_BYTE = BOARD_SEATS, RANGE = 1 << 30 };

static off_t range_of(uint64_t database_id) {
    return (off_t)(1 + database_id % RANGE) * RANGE;
}

static off_t place_of(uint64_t log_id, uint64_t index_id) {
    return (off_t)(1 + hash_in(hash_in(0, log_id), index_id) % (RANGE - 2));
}

static bool set_lock(const struct file *file, short type, off_t start, off_t length) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return file->board.shared && fcntl(file->board.fd, F_OFD_SETLK, &lock) == 0;
}

static bool is_locked(const struct file *file, off_t start, off_t length) {
    struct flock lock = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return file->board.shared && fcntl(file->board.fd, F_OFD_GETLK, &lock) == 0 &&
           lock.l_type != F_UNLCK;
}

void users_join(const struct file *file) {
    set_lock(file, F_RDLCK, range_of(file->database_id) + place_of(file->log_id, file->index_id),
             1);
}

void users_leave(const struct file *file) {
    set_lock(file, F_UNLCK, range_of(file->database_id), RANGE);
}

bool users_exist(const struct file *file, uint64_t database_id) {
    return is_locked(file, range_of(database_id), RANGE);
}

bool users_have_other_side_files(const struct file *file, uint64_t database_id, uint64_t log_id,
                                 uint64_t index_id) {
    off_t start = range_of(database_id), place = place_of(log_id, index_id);
    return is_locked(file, start, place) || is_locked(file, start + place + 1, RANGE - place - 1);
}

/* A connection with a write-ahead log keeps a shared lock for as long as it is open. */
bool users_hold_sqlite_lock(const struct db *db) {
    sqlite3_file *file = db_main_file(db);
    int code = file->pMethods->xLock(file, SQLITE_LOCK_SHARED);
    if (code == SQLITE_OK)
        code = file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE);
    file->pMethods->xUnlock(file, SQLITE_LOCK_NONE);
    return code == SQLITE_BUSY;
}

bool users_take_turn(const struct file *file) {
    return set_lock(file, F_WRLCK, TURN_BYTE, 1);
}

void users_end_turn(const struct file *file) {
    set_lock(file, F_UNLCK, TURN_BYTE, 1);
}
