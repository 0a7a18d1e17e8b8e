/* Keeps a full disk from becoming a dead end. Even a delete must first write to the log, and the
 * log can be emptied only if the database has room to grow by what is in it.
 *
 * So the board's file is made longer than it need be, and that reserve is given back when the disk
 * is full. Submits are refused first. Workers go on until their outcomes would take the last of the
 * room, which is left for an operator's cleanup. */
#pragma once

#include "backends/sqlite/file/file.h"

/* Gives the reserve back or takes it again, as the disk requires. True if the disk is nearly full.
 */
bool space_make_room(struct file *file);

/* At the start of a write transaction, and before its commit, which the second may fail. */
void space_begin(struct db *db);
void space_check(struct db *db);

/* After a commit: whether the log takes too much of the room that is left. */
bool space_is_wanted_from_log(const struct db *db);

/* Says that the disk is full, and what to do about it. */
errand_status space_fail(struct file *file);
