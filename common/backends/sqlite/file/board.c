#include "backends/sqlite/file/board.h"

#include "backends/sqlite/file/inode.h"
#include "job/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { GRACE_MS = 2000 };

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
    *board = (struct board){fd, -1, shared, inode_id_of_open(fd)};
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

static bool lock_seat(const struct board *board, int seat) {
    struct flock lock = lock_of(seat);
    return fcntl(board->fd, F_OFD_SETLK, &lock) == 0;
}

void board_give_grace(struct board *board) {
    board->shared->grace_until = clock_steady_ms() + GRACE_MS;
}

/* The steady clock starts over at a reboot, so a time far ahead is from before one. */
static bool is_in_grace(const struct board *board) {
    int64_t left_ms = board->shared->grace_until - clock_steady_ms();
    return left_ms > 0 && left_ms <= GRACE_MS;
}

static void carry_over(const struct board_file *old, struct board_file *new) {
    if ((int32_t)(old->last_commit - new->last_commit) > 0)
        new->last_commit = old->last_commit;
    new->failed_syncs += old->failed_syncs;
    atomic_compare_exchange_strong(&new->database, &(uint64_t){0}, old->database);
}

errand_status board_reopen(struct board *board, const char *database_path) {
    struct board new;
    errand_status status = board_open(&new, database_path);
    if (status)
        return status;
    board_give_grace(&new);
    carry_over(board->shared, new.shared);
    /* If a newcomer has its seat, the others give this worker up, and it joins again. */
    int seat = board->own_seat;
    if (seat >= 0 && lock_seat(&new, seat))
        new.shared->seats[seat].worker = board->shared->seats[seat].worker;
    else if (seat >= 0)
        status = board_take_seat(&new, &seat);
    /* Other threads are using the address and the descriptor, so both change in place. */
    if (!status && (mremap(new.shared, 0, sizeof *new.shared, MREMAP_MAYMOVE | MREMAP_FIXED,
                           board->shared) == MAP_FAILED ||
                    dup3(new.fd, board->fd, O_CLOEXEC) < 0))
        status = errand_fail(ERRAND_UNAVAILABLE, "cannot map %s-errand: %s", database_path,
                             g_strerror(errno));
    if (!status)
        board->id = new.id;
    if (!status && seat != board->own_seat)
        board->own_seat = seat;
    board_close(&new);
    return status;
}

errand_status board_take_seat(struct board *board, int *seat) {
    while (is_in_grace(board))
        g_usleep(10000);
    for (int candidate = 0; candidate < BOARD_SEATS; candidate++) {
        if (lock_seat(board, candidate)) {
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
    if (seat < 0 || seat >= BOARD_SEATS)
        return false;
    if (board->shared->seats[seat].worker != worker)
        return is_in_grace(board);
    struct flock lock = lock_of(seat);
    return seat == board->own_seat || fcntl(board->fd, F_OFD_GETLK, &lock) != 0 ||
           lock.l_type != F_UNLCK;
}

int64_t board_last_worker(const struct board *board) {
    int64_t last = 0;
    for (int seat = 0; seat < BOARD_SEATS; seat++)
        last = MAX(last, board->shared->seats[seat].worker);
    return last;
}
