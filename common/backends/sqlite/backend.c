/* Jobs in one SQLite file, shared by the processes of a machine. */
#include "backends/sqlite/backend.h"

#include "backends/sqlite/append.h"
#include "backends/sqlite/groups.h"
#include "backends/sqlite/worker.h"
#include "job/clock.h"

#include <unistd.h>

enum { PING_WAIT_MS = 1000 };

static errand_status take(struct store *store, struct shared_db *shared) {
    pthread_mutex_lock(&shared->lock);
    errand_status status = ERRAND_OK;
    if (!shared->db.handle)
        status = db_open(&shared->db, store->file.path, store->file.board.shared, false);
    if (status)
        pthread_mutex_unlock(&shared->lock);
    return status;
}

errand_status store_begin_write(struct store *store, struct shared_db *shared, int64_t give_up_ms,
                                struct change *change) {
    errand_status status = take(store, shared);
    if (!status)
        change_begin(change, &shared->db, store->base.settings->now_ms(), give_up_ms);
    return status;
}

errand_status store_commit(struct shared_db *shared, struct change *change) {
    errand_status status = change_commit(change);
    pthread_mutex_unlock(&shared->lock);
    return status;
}

errand_status store_begin_read(struct store *store, struct db **db) {
    errand_status status = take(store, &store->reader);
    if (!status)
        db_begin_read(*db = &store->reader.db);
    return status;
}

errand_status store_end_read(struct store *store) {
    errand_status status = db_end(&store->reader.db);
    pthread_mutex_unlock(&store->reader.lock);
    return status;
}

static int64_t store_tick(struct db *db, struct appender *appender, const struct tick *due,
                          int64_t tick_ms) {
    int64_t stored_ms =
        db_run(db, "SELECT last_tick FROM errand_schedules WHERE name = ?", text(due->schedule));
    if (stored_ms != due->last_ms)
        return stored_ms;
    db_run(db, "INSERT OR REPLACE INTO errand_schedules VALUES (?, ?)", text(due->schedule),
           number(tick_ms));
    if (due->request)
        appender_add(appender, due->request, 1, &(errand_id){0});
    return tick_ms;
}

static errand_status tick(struct backend *backend, struct tick *ticks, size_t count,
                          int64_t tick_ms) {
    struct store *store = (struct store *)backend;
    struct change change;
    errand_status status =
        store_begin_write(store, &store->durable, clock_steady_ms() + PING_WAIT_MS, &change);
    if (status)
        return status;
    g_autofree int64_t *stored_ms = g_new(int64_t, count);
    struct appender *appender = appender_create(&change);
    for (size_t i = 0; i < count; i++)
        stored_ms[i] = store_tick(change.db, appender, &ticks[i], tick_ms);
    appender_finish(appender);
    status = store_commit(&store->durable, &change);
    for (size_t i = 0; !status && i < count; i++)
        tick_settle(&ticks[i], stored_ms[i]);
    return status;
}

static errand_status close_group(struct backend *backend, const errand_group *group,
                                 bool follow_up) {
    struct store *store = (struct store *)backend;
    struct change change;
    errand_status status =
        store_begin_write(store, &store->durable, clock_steady_ms() + LOCK_WAIT_MS, &change);
    if (status)
        return status;
    groups_close(&change, group->id, follow_up ? group->then_queue : NULL);
    return store_commit(&store->durable, &change);
}

/* Ready means that a job could be stored now, so this commits a page. */
static errand_status ping(struct backend *backend) {
    struct store *store = (struct store *)backend;
    if (access(store->file.path, F_OK) != 0)
        return errand_fail(ERRAND_UNAVAILABLE, "%s has been moved or removed", store->file.path);
    struct change change;
    errand_status status =
        store_begin_write(store, &store->casual, clock_steady_ms() + PING_WAIT_MS, &change);
    if (status)
        return status;
    db_execute(change.db, "UPDATE errand_format SET rowid = 3 - rowid");
    return store_commit(&store->casual, &change);
}

static void close_shared(struct shared_db *shared) {
    db_close(&shared->db);
    pthread_mutex_destroy(&shared->lock);
}

static void close_store(struct backend *backend) {
    struct store *store = (struct store *)backend;
    worker_destroy(store->worker);
    watchers_destroy(store->watchers);
    committer_destroy(store->committer);
    close_shared(&store->reader);
    close_shared(&store->casual);
    close_shared(&store->durable);
    file_close(&store->file);
    g_free(store);
}

static const struct backend_ops ops = {
    .close = close_store,
    .put = sqlite_put,
    .watch = sqlite_watch,
    .subscribe = sqlite_subscribe,
    .exchange = sqlite_exchange,
    .tick = tick,
    .stats = sqlite_stats,
    .workers = sqlite_workers,
    .find = sqlite_find,
    .control = sqlite_control,
    .ping = ping,
    .close_group = close_group,
    .progress = sqlite_progress,
};

errand_status sqlite_backend_open(const struct settings *settings, struct backend_host host,
                                  struct backend **out) {
    struct store *store = g_new(struct store, 1);
    *store = (struct store){.base = {&ops, settings, host},
                            .durable.lock = PTHREAD_MUTEX_INITIALIZER,
                            .casual.lock = PTHREAD_MUTEX_INITIALIZER,
                            .reader.lock = PTHREAD_MUTEX_INITIALIZER,
                            .committer = committer_create(),
                            .watchers = watchers_create(store)};
    errand_status status = file_open(&store->file, settings, &store->durable.db);
    if (status)
        close_store(&store->base);
    else
        *out = &store->base;
    return status;
}
