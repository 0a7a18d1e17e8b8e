/* Copies the write-ahead log into the database, so that the log can start over. The connection must
 * be held (follow.h), and not in a transaction. */
#pragma once

#include "backends/sqlite/file/db.h"

/* Copies what it can, and holds nobody up. */
void checkpoint_in_passing(struct db *db);

/* After a commit that left the log long. */
void checkpoint_to_shorten(struct db *db);

/* Copies everything and cuts the log to nothing. False if that could not be done in time. */
bool checkpoint_and_empty(struct db *db, int64_t give_up_ms);
