/* A connection, for one thread at a time. Its first error sticks: later statements do nothing and
 * give no rows, and db_end() reports it. So the code between begin and end reads straight through.
 */
#pragma once

#include "backends/sqlite/file/board.h"
#include "job/settings.h"

#include <sqlite3.h>

enum { READ_WAIT_MS = 5000 };

/* A commit checkpoints a log of this many pages, and waits for the readers of an overgrown one. */
enum { CHECKPOINT_PAGES = 2000, OVERGROWN_PAGES = 16000 };

struct db {
    sqlite3 *handle; /* may change between transactions, if there is a `file` */
    const char *path;
    struct file *file;        /* NULL for one that stays with the inode that it opened */
    struct board_file *board; /* NULL while the file is being checked */
    GHashTable *statements;   /* by the address of their text */
    bool borrowed;            /* the application's, inside its own transaction */
    bool durable, writing;
    int log_pages, checkpoint_pages;
    struct db *guard; /* for checkpoints, once there has been one; see checkpoint.c */
    int holds;        /* see follow.h */
    bool is_connected;
    int64_t noted_ms, noted_pages; /* see fingerprint.c */

    /* Of the latest transaction. */
    bool is_submit;    /* set by the caller: on a disk that is nearly full, it is refused first */
    bool is_cramped;   /* the disk is nearly full, so it should change few pages */
    bool was_replaced; /* it failed because another file took the path, and may be made again */
    bool defers_suspension;
    int64_t began_ms, pages_before; /* see space.c */

    errand_status status;
    char *error;
    enum { CAUSE_OTHER, CAUSE_FULL_DISK, CAUSE_DAMAGE } cause; /* of the latest error */

    int64_t give_up_ms;  /* steady clock: when to stop waiting for a lock */
    int64_t insisted_ms; /* steady clock: when a checkpoint last held off writers in vain */
    uint32_t unlocks_seen;
    bool others_waited; /* for the lock, while this connection last had it */
};

/* Opens the file and reads nothing of it. `path` must outlive the connection. `query` is NULL, or
 * the parameters of an SQLite URI. */
errand_status db_open(struct db *db, const char *path, const char *query);
/* Gives it errand's settings, which makes SQLite open the log. */
errand_status db_configure(struct db *db);
void db_borrow(struct db *db, sqlite3 *handle, struct board_file *board);
/* Hands the SQLite connection over, between transactions. */
void db_move(struct db *to, struct db *from);
/* Closes the SQLite connection alone. It leaves the log as it is, unless it `may_checkpoint`. */
void db_disconnect(struct db *db, bool may_checkpoint);
void db_close(struct db *db); /* also if it is all zero */

/* SQLite's own descriptor of the database. Closing any other would drop this process's locks. */
sqlite3_file *db_main_file(const struct db *db);

void db_begin_read(struct db *db);
/* Waits for the write lock until a steady time. */
void db_begin_write(struct db *db, int64_t give_up_ms);
/* Commits, or rolls back and returns the first error. */
errand_status db_end(struct db *db);

void db_fail(struct db *db, errand_status status, const char *format, ...) ERRAND_PRINTF(3, 4);
void db_check(struct db *db, int code);
/* Returns the first error through errand_fail(), and forgets it. */
errand_status db_take_error(struct db *db);
/* SQLite's busy handler, which waits until the `give_up_ms` of the struct db in `context`. */
int db_wait_for_lock(void *context, int tries);

struct value {
    int type; /* SQLITE_INTEGER, ...; 0 ends a list */
    int64_t number;
    const void *bytes; /* not copied */
};

static inline struct value number(int64_t value) {
    return (struct value){SQLITE_INTEGER, value, NULL};
}

static inline struct value number_or_null(int64_t value) {
    return (struct value){value ? SQLITE_INTEGER : SQLITE_NULL, value, NULL};
}

static inline struct value text(const char *value) {
    return (struct value){value ? SQLITE_TEXT : SQLITE_NULL, -1, value};
}

static inline struct value blob(const void *bytes, size_t size) {
    return (struct value){SQLITE_BLOB, (int64_t)size, bytes ? bytes : ""};
}

void db_bind(sqlite3_stmt *statement, int index, struct value value);

/* `sql` must stay at its address, as a literal does. `values` may be NULL. */
sqlite3_stmt *db_prepare(struct db *db, const char *sql, const struct value *values);

/* False after the last row. Whoever stops sooner calls sqlite3_reset(). */
bool db_step(struct db *db, sqlite3_stmt *statement);

/* Runs a statement and returns the first value that it gives; 0 for none or NULL. */
int64_t db_finish(struct db *db, sqlite3_stmt *statement);

#define db_query(db, sql, ...) db_prepare(db, sql, (struct value[]){__VA_ARGS__, {0}})
#define db_run(db, sql, ...) db_finish(db, db_query(db, sql, __VA_ARGS__))

int64_t db_execute(struct db *db, const char *sql);

static inline const char *column_text(sqlite3_stmt *statement, int column) {
    return (const char *)sqlite3_column_text(statement, column);
}
