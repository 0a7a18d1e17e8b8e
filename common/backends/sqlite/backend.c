/* Jobs in one SQLite file, shared by the processes of a machine. */
#include "backends/sqlite/backend.h"

#include "backends/sqlite/backup/backup.h"
#include "backends/sqlite/jobs/ticks.h"
#include "backends/sqlite/worker/worker.h"
#include "job/clock.h"

enum { PING_WAIT_MS = 1000 };

static errand_status take(struct store *store, struct shared_db *shared) {
    pthread_mutex_lock(&shared->lock);
    errand_status status = ERRAND_OK;
    if (!shared->db.file)
        status = file_connect(&store->file, &shared->db);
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

/* Ready means that a job could be stored now, so this commits a page. */
static errand_status ping(struct backend *backend) {
    struct store *store = (struct store *)backend;
    struct change change;
    errand_status status =
        store_begin_write(store, &store->casual, clock_steady_ms() + PING_WAIT_MS, &change);
    if (status)
        return status;
    change.db->is_submit = true;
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
    file_close(&store->file);
    close_shared(&store->durable);
    g_free(store);
}

static const struct backend_ops ops = {
    .close = close_store,
    .put = sqlite_put,
    .watch = sqlite_watch,
    .subscribe = sqlite_subscribe,
    .exchange = sqlite_exchange,
    .tick = sqlite_tick,
    .list_ticks = sqlite_list_ticks,
    .stats = sqlite_stats,
    .workers = sqlite_workers,
    .find = sqlite_find,
    .control = sqlite_control_with_cleanup,
    .ping = ping,
    .backup = sqlite_backup,
    .close_group = sqlite_close_group,
    .progress = sqlite_progress,
};

static errand_status open_sqlite(const struct settings *settings, struct backend_host host,
                                 struct backend **out) {
    struct store *store = g_new(struct store, 1);
    *store = (struct store){.base = {&ops, settings, .host = host},
                            .file.adopt = adopt_file,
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

const struct backend_kind sqlite_kind = {MODE_SQLITE, "sqlite mode", .features = ~0U,
                                         .open = open_sqlite};
