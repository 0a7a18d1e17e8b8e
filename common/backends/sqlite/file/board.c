#include "backends/sqlite/file/board.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

bool bell_ring(struct bell *bell) {
    bell->rings++;
    if (!bell->has_sleepers || !atomic_exchange(&bell->has_sleepers, false))
        return false;
    /* Someone who saw the first ring may have raised the flag that was just cleared, and not be
     * asleep yet. The second ring keeps them from a sleep that nobody would end. */
    bell->rings++;
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    return true;
}

void bell_wait(struct bell *bell, uint32_t seen, int64_t timeout_us) {
    struct timespec timeout = {timeout_us / 1000000, timeout_us % 1000000 * 1000};
    if (bell->rings != seen)
        return;
    bell->has_sleepers = true;
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT, seen, &timeout, NULL, 0);
}

/* Whoever may write the database may write the board, as with SQLite's own side files. */
static int open_like(const char *path, const struct stat *database) {
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd >= 0 && (geteuid() != 0 || fchown(fd, database->st_uid, database->st_gid) == 0))
        fchmod(fd, database->st_mode & 0666);
    return fd;
}

errand_status board_open(struct board *board, const char *database_path) {
    g_autofree char *path = g_strconcat(database_path, "-errand", NULL);
    struct stat database;
    int fd = stat(database_path, &database) == 0 ? open_like(path, &database) : -1;
    /* Allocated now, because a store to a hole on a full disk would be a SIGBUS. */
    int error = fd < 0 ? errno : posix_fallocate(fd, 0, sizeof *board->shared);
    void *shared = MAP_FAILED;
    if (!error)
        shared = mmap(NULL, sizeof *board->shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED) {
        errand_fail(ERRAND_UNAVAILABLE, "cannot open %s: %s", path,
                    g_strerror(error ? error : errno));
        if (fd >= 0)
            close(fd);
        return ERRAND_UNAVAILABLE;
    }
    *board = (struct board){fd, -1, shared};
    return ERRAND_OK;
}

void board_close(struct board *board) {
    if (!board->shared)
        return;
    munmap(board->shared, sizeof *board->shared);
    close(board->fd);
}

static struct flock lock_of(int seat) {
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = seat, .l_len = 1};
}

errand_status board_take_seat(struct board *board, int *seat) {
    for (int candidate = 0; candidate < BOARD_SEATS; candidate++) {
        struct flock lock = lock_of(candidate);
        if (fcntl(board->fd, F_OFD_SETLK, &lock) == 0) {
            board->shared->seats[candidate].worker = 0;
            board->own_seat = *seat = candidate;
            return ERRAND_OK;
        }
        if (errno != EAGAIN && errno != EACCES)
            return errand_fail(ERRAND_UNAVAILABLE, "cannot lock a file: %s", g_strerror(errno));
    }
    return errand_fail(ERRAND_TOO_LARGE, "one database has room for %d workers", BOARD_SEATS);
}

bool board_is_seated(const struct board *board, int seat, int64_t worker) {
    if (seat < 0 || seat >= BOARD_SEATS || board->shared->seats[seat].worker != worker)
        return false;
    struct flock lock = lock_of(seat);
    return seat == board->own_seat || fcntl(board->fd, F_OFD_GETLK, &lock) != 0 ||
           lock.l_type != F_UNLCK;
}
