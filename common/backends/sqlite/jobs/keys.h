/* The latest job of each key and of each unique key, while a transaction adds to one queue. */
#pragma once

#include "backends/sqlite/format/ids.h"
#include "backends/sqlite/jobs/chains.h"

enum { KEYS_AT_ONCE = 50 };

struct keys {
    struct db *db;
    int64_t queue, first_new;
    GHashTable *latest[LINKS]; /* from a key to its job, where that is not yet written; or NULL */
    bool was_known[LINKS];     /* the key that was met last */
};

/* The job that had this key last, with its tag if the key is unique and the job is from an earlier
 * transaction. A key that is new gives 0, and is stored at once for the job `next`. */
struct job_name keys_meet(struct keys *keys, enum link link, const char *key, int64_t next);

/* Gives a known key to the job `next`. However often that happens, it is written once. */
void keys_pass_on(struct keys *keys, enum link link, const char *key, int64_t next);

/* Stores the unique keys of KEYS_AT_ONCE requests in one statement, each for the job that it will
 * have if all are new. Returns whether they are. */
bool keys_store_unique(struct keys *keys, const errand_request *requests, int64_t next);

void keys_finish(struct keys *keys);
