/* Jobs that share one follow-up. */
#pragma once

#include <errand/errand.h>

#include <pthread.h>

/* An application's transaction in which a group's jobs were submitted. */
struct group_transaction {
    struct sqlite3 *handle; /* NULL for none; it may have been closed since */
    pthread_t thread;
    int64_t tag;
};

/* One allocation. If a back end fails to close it with its follow-up, that back end keeps it until
 * the call is repeated, or frees it when it is closed itself. */
struct errand_group {
    int64_t id;
    char then_queue[ERRAND_NAME_MAX + 1];
    struct group_transaction last_transaction; /* the back end's */
};
