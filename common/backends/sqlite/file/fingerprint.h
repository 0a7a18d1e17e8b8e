/* Tells whether the database is the one that its write-ahead log belongs to. SQLite does not check,
 * and lays an old log over whatever file it finds, which mixes two stores into nonsense.
 *
 * Only checkpoints write to the database, and they copy pages from the log. So until the log starts
 * over, which gives it a new salt, each page is either as it once was or equal to one in the log.
 * The board keeps the salt and hashes of the first pages, which are the roots of the tables. It
 * also keeps the file's stamp as of errand's last checkpoint, so that mostly nothing need be read.
 */
#pragma once

#include "backends/sqlite/file/db.h"
#include "backends/sqlite/file/inode.h"

enum pairing {
    PAIR_MATCHES,
    PAIR_DIFFERS,
    PAIR_UNKNOWN,     /* the board has nothing on this log */
    PAIR_LOG_IS_EMPTY /* or missing */
};

/* Compares them by content. `db` need not have read anything, nor have a board. */
enum pairing fingerprint_compare(const struct db *db);

/* Whether the database's own header says that it has a write-ahead log. A backup's does not. */
bool fingerprint_expects_log(const struct db *db);

/* Whether only errand's checkpoints have written to the database since it was last compared. */
bool fingerprint_is_known(const struct board_file *board, struct inode database);
/* Takes the database for the right one. */
void fingerprint_accept(const struct db *db, struct inode database, enum pairing pairing);

void fingerprint_note_commit(struct db *db);
void fingerprint_before_checkpoint(const struct db *db);
/* `copied` is how many pages of the log are in the database. If it `renews` the hashes, a copy
 * from before the checkpoint is told apart too, at the price of a sync. */
void fingerprint_after_checkpoint(const struct db *db, uint64_t stamp_before, int copied,
                                  bool renews);
