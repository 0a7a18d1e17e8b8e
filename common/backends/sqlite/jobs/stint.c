#include "backends/sqlite/jobs/stint.h"

#include "job/clock.h"

enum {
    /* errand's own writers are woken when the lock is free. */
    PAUSE_EVERY_MS = 30,
    PAUSE_US = 1000,
    /* An application's are not: sqlite3_busy_timeout() has them look only every 100 ms. */
    REST_EVERY_MS = 400,
    REST_US = 110000,
};

static bool is_shared(struct store *store) {
    struct db *db;
    if (store_begin_read(store, &db))
        return false;
    bool shared = db_execute(db, "SELECT 1 FROM sqlite_schema"
                                 " WHERE name NOT GLOB 'errand_*' AND name NOT GLOB 'sqlite_*'");
    store_end_read(store);
    return shared;
}

void stint_give_way(struct stint *stint, struct store *store) {
    int64_t now_ms = clock_steady_ms();
    if (!stint->rested_ms)
        stint->rested_ms = now_ms;
    if (now_ms - stint->paused_ms < PAUSE_EVERY_MS)
        return;
    bool may_rest = now_ms - stint->rested_ms >= REST_EVERY_MS;
    g_usleep(may_rest && is_shared(store) ? REST_US : PAUSE_US);
    stint->paused_ms = clock_steady_ms();
    if (may_rest)
        stint->rested_ms = stint->paused_ms;
}
