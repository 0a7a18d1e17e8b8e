/* Each job names the one before it with the same key, and the one with the same unique key. It must
 * wait for the latest unfinished job of either chain. */
#pragma once

#include "backends/sqlite/jobs/spans.h"

enum link { LINK_KEY, LINK_TWIN, LINKS };

enum { CHAIN_TOO_LONG = -1 };

/* For any number of searches at one handler, in one transaction. The rest starts as zero. */
struct chain_search {
    struct db *db;
    int64_t handler;
    int64_t until_ms;   /* steady clock: a search gives up after that */
    struct span span;   /* of the job that was found, or the last that was passed */
    int64_t stopped_at; /* where to go on from, after CHAIN_TOO_LONG */
    unsigned steps;
};

/* The latest unfinished job in the chain that ends with `job`; or 0; or CHAIN_TOO_LONG. */
int64_t chain_find_unfinished(struct chain_search *search, enum link link, int64_t job);
