/* The write-ahead log. A durable commit is synced after the write lock has been let go, so that
 * other processes commit meanwhile. Its jobs can be claimed by then, but not started: power loss
 * would give their ids to others. */
#pragma once

#include "backends/sqlite/file/db.h"

/* Ends a write transaction as db_end() does. Then syncs it if the connection is durable, and
 * checkpoints if the log is long. */
errand_status log_commit(struct db *db);

/* Under the write lock: the number of the last durable commit. */
uint32_t log_last_commit(const struct db *db);

/* Waits until the commits up to that number are on disk. */
void log_await_sync(struct db *db, uint32_t commit);

/* Copies what it can of the log into the database, and holds nobody up. */
void log_checkpoint(struct db *db);
