/* A small file beside the database, mapped by every process that uses it. It holds no job data,
 * only what SQLite cannot do: wake another process, tell a dead worker from a slow one, and tell
 * whether the database is still the same file. Workers of 1.0 map it too, so it only grows. */
#pragma once

#include <errand/status.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { BOARD_SEATS = 1000, FINGERPRINT_PAGES = 24 };

/* A futex. Read `rings`, look for what you want, then wait with the value that you read. */
struct bell {
    _Atomic uint32_t rings;
    _Atomic uint32_t has_sleepers;
};

bool bell_ring(struct bell *bell); /* true if anyone was asleep, and then it has rung twice */
void bell_wait(struct bell *bell, uint32_t seen, int64_t timeout_us);

/* A worker holds a lock on its seat, which the kernel drops when the process dies. */
struct seat {
    _Atomic int64_t worker;
    /* The others count, and the worker clears. It is kept here to outlast those who count. */
    _Atomic uint32_t silent_rounds;
    _Atomic uint32_t counted_round; /* the latest, so that several who look count it once */
};

struct board_file {
    struct bell work;     /* there may be something to claim or to stop */
    struct bell outcomes; /* a job has finished */
    struct bell unlocked; /* the write lock is free */
    struct seat seats[BOARD_SEATS];

    /* See log.h. */
    struct bell synced;
    _Atomic uint32_t last_commit, last_synced, failed_syncs;

    _Atomic uint64_t database;   /* the inode id of the file that was last opened under this name */
    _Atomic int64_t grace_until; /* see board_give_grace() */
    atomic_bool is_replaced;     /* its worker rows are from another time, and must be ended */
    atomic_bool has_hit_limit;   /* a write found no room on a disk that has some; see space.h */

    /* See fingerprint.h. */
    _Atomic uint64_t known_stamp, salt, checksum;
    _Atomic int64_t known_size;
    _Atomic uint32_t page_hashes[FINGERPRINT_PAGES];
};

struct board {
    int fd;
    _Atomic int own_seat; /* or -1; a lock does not show through the descriptor that holds it */
    struct board_file *shared; /* NULL until opened */
    _Atomic uint64_t id;       /* of its inode */
};

errand_status board_open(struct board *board, const char *database_path);
void board_close(struct board *board);

/* Moves to the file that now has the board's name, and keeps the address, and the seat if it can.
 */
errand_status board_reopen(struct board *board, const char *database_path);

/* For a new board: the workers that had the old one count as seated until they can have moved. */
void board_give_grace(struct board *board);

errand_status board_take_seat(struct board *board, int *seat);

/* Whether the process that took the seat for `worker` still exists. */
bool board_is_seated(const struct board *board, int seat, int64_t worker);

/* The highest id that any worker has had at this board. */
int64_t board_last_worker(const struct board *board);
