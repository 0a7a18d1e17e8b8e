/* The write-ahead log. A durable commit is synced after the write lock has been let go, so that
 * other processes commit meanwhile. Its jobs can be claimed by then, but not started: power loss
 * would give their ids to others. */
#pragma once

#include "backends/sqlite/db.h"

/* Under the write lock: the number of a new durable commit, or of the last one. */
uint32_t log_number_commit(struct db *db);
uint32_t log_last_commit(const struct db *db);

/* Puts the log on disk, and with it the commits up to that number. Returns SQLite's code. */
int log_sync(struct db *db, uint32_t commit);

/* Waits until someone has done that. */
void log_await_sync(struct db *db, uint32_t commit);

/* After a commit that left the log this long. */
void log_checkpoint_if_due(struct db *db, int pages);
