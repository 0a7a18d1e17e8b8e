/* Who else has the database open. Each process holds a shared lock in the board, at an offset that
 * is made of the ids of the files that it has open. */
#pragma once

#include "backends/sqlite/file/file.h"

/* For the ids in `file`. */
void users_join(const struct file *file);
void users_leave(const struct file *file);

/* Whether another errand has this database open at all, or with another log or index. */
bool users_exist(const struct file *file, uint64_t database_id);
bool users_have_other_side_files(const struct file *file, uint64_t database_id, uint64_t log_id,
                                 uint64_t index_id);

/* Whether any connection of any program has the database open, under whatever name. `db` must not
 * have read anything yet. */
bool users_hold_sqlite_lock(const struct db *db);

/* One process at a time may remove the log and the index. False if another is at it. */
bool users_take_turn(const struct file *file);
void users_end_turn(const struct file *file);
