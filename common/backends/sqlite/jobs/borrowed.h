/* Writing in an application's own transaction. */
#pragma once

#include "backends/sqlite/store.h"

errand_status borrowed_put(struct store *store, const struct submission *submission);

/* The connection on which this thread submitted to the group, if that transaction is still open;
 * or NULL. Nothing else can write meanwhile, and the group's jobs stand or fall with it. */
sqlite3 *borrowed_by_group(struct store *store, const errand_group *group);

/* A change inside the transaction that is open on `handle`. */
struct borrowed {
    struct db db;
    struct change change;
    sqlite3_int64 last_rowid;
};

void borrowed_begin(struct borrowed *borrowed, struct store *store, sqlite3 *handle);
errand_status borrowed_end(struct borrowed *borrowed);
