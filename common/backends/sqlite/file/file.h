/* A store's files as one process has them open: the database, SQLite's log and its index, and the
 * board. attach.h opens them, and follow.h keeps up with them when they are replaced. */
#pragma once

#include "backends/sqlite/file/db.h"

#include <pthread.h>

/* What has become of the files since they were opened. */
enum drift {
    DRIFT_NONE,
    DRIFT_BOARD,       /* the board was removed or replaced */
    DRIFT_CACHE,       /* another program wrote to the database while the log was empty */
    DRIFT_SIDE_FILES,  /* the log or its index was removed or replaced */
    DRIFT_RELINKED,    /* a symbolic link on the way leads to another store */
    DRIFT_MOVED,       /* the path leads to another file, or to none */
    DRIFT_OVERWRITTEN, /* the same file has other content */
};

struct file {
    char *path;        /* absolute, with links resolved */
    char *linked_path; /* absolute, as it was given; NULL if that is the same */
    char *log_path, *index_path, *board_path;
    const struct settings *settings;
    struct board board;
    GList in_process;
    pid_t opener;

    /* Set by whoever opens it. Called for a file that has taken another's place. */
    errand_status (*adopt)(struct file *file, struct db *db);
    bool is_damaged; /* that is why it could not be opened */

    pthread_mutex_t lock; /* guards the next four, and connections that nobody holds */
    pthread_cond_t released;
    GSList *connections;
    int holds;
    struct db *first; /* has the files open whenever any connection does */

    uint64_t database_id, log_id, index_id; /* these five change only while nothing is held */
    uint64_t first_stamp;                   /* the database's, when it was opened */
    uint64_t stamp_without_log;             /* the same if it had no log then, or else 0 */
    _Atomic enum drift drift;
    _Atomic int64_t seen_size, next_log_check_ms, next_full_check_ms;

    /* See space.h. */
    _Atomic int64_t roomy_until_ms;
    atomic_int cleanups;
};

/* Leaves `first` open on the file, as a connection for writes that are acknowledged. */
errand_status file_open(struct file *file, const struct settings *settings, struct db *first);

/* Adds another connection, whose commits are not synced. */
errand_status file_connect(struct file *file, struct db *db);

/* After every connection but the first is closed. Also if file_open() failed. */
void file_close(struct file *file);
