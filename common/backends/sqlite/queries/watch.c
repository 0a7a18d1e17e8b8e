/* Resolves futures when jobs finish, in whichever process. The thread starts with the first one. */
#include "backends/sqlite/format/ids.h"
#include "backends/sqlite/jobs/catch_up.h"
#include "backends/sqlite/queries/walk.h"
#include "backends/sqlite/store.h"
#include "job/outcomes.h"
#include "job/thread.h"

/* In case a worker died between its commit and the bell. */
enum { RECHECK_US = 1000000, HELPING_BYTES = 4 << 20 };

/* A restore can take away a job that is awaited, so each pass makes sure of a few again. */
enum { RECHECKED_JOBS = 8 };

struct watcher {
    int64_t job, tag;
    const char *handler; /* in `names`; or NULL for any */
    errand_future *future;
    bool was_found;
};

struct watchers {
    struct store *store;
    pthread_mutex_t lock; /* guards the next four */
    GArray *added;
    GStringChunk *names;
    pthread_t thread;
    bool started;
    atomic_bool stopping;
    struct bell has_added;

    GArray *waiting; /* the thread's own */
    struct db db;
};

/* Neighbours mostly share a handler and a span, so both are remembered. */
struct scan {
    struct db *db;
    const char *handler_name;
    int64_t queue;
    int64_t handler; /* 0 while no worker has registered it */
    struct span span;
    size_t bytes;
    int rechecked;
};

static void look_up_handler(struct scan *scan, const struct watcher *watcher) {
    scan->handler =
        db_run(scan->db,
               "SELECT h.id FROM errand_handlers h JOIN errand_queues q ON q.id = h.queue"
               " WHERE iif(?2 IS NULL, q.id = ?1 AND NOT forgotten, h.name = ?2)"
               " ORDER BY h.name IS NULL, h.name != q.name, h.id LIMIT 1",
               number(queue_of(watcher->job)), text(watcher->handler));
    scan->handler_name = watcher->handler;
    scan->queue = queue_of(watcher->job);
    scan->span = (struct span){0};
}

static void add_outcome(struct scan *scan, const struct watcher *watcher, errand_state state,
                        GArray *outcomes) {
    sqlite3_stmt *row =
        db_query(scan->db,
                 state == ERRAND_STATE_DONE
                     ? "SELECT result FROM errand_results WHERE handler = ? AND job = ?"
                     : "SELECT error FROM errand_failures WHERE handler = ? AND job = ?"
                       " AND error NOT NULL ORDER BY id DESC",
                 number(scan->handler), number(watcher->job));
    bool found = db_step(scan->db, row);
    const char *output = found ? sqlite3_column_blob(row, 0) : NULL;
    size_t size = found ? sqlite3_column_bytes(row, 0) : 0;
    if (found && state == ERRAND_STATE_DONE && !output)
        outcomes_add_dropped(outcomes, watcher->future);
    else if (!scan->db->status)
        outcomes_add(outcomes, watcher->future, state, output, size);
    scan->bytes += size;
    sqlite3_reset(row);
}

/* True if the watcher has its answer. */
static bool check(struct scan *scan, struct watcher *watcher, GArray *outcomes) {
    if (errand_future_is_done(watcher->future)) { /* its owner lost interest */
        errand_future_unref(watcher->future);
        return true;
    }
    if (scan->bytes > HELPING_BYTES)
        return false;
    if (watcher->handler != scan->handler_name || queue_of(watcher->job) != scan->queue)
        look_up_handler(scan, watcher);
    if (!scan->handler && watcher->handler && watcher->job)
        return false;

    struct span *span = &scan->span;
    bool known = (span->first && span->first <= watcher->job && watcher->job <= span->last) ||
                 span_find(scan->db, scan->handler, watcher->job, span);
    bool waits = known ? !state_is_finished(span->state)
                       : catch_up_will_reach(scan->db, scan->handler, watcher->job);
    if (waits && watcher->was_found && scan->rechecked >= RECHECKED_JOBS)
        return false;
    known =
        (known || waits) && id_is_stored(scan->db, (struct job_name){watcher->job, watcher->tag});
    if (waits && known) {
        watcher->was_found = true;
        scan->rechecked++;
        return false;
    }
    errand_state state = !known                        ? ERRAND_STATE_ANY
                         : span->state == SPAN_DELETED ? ERRAND_STATE_CANCELLED
                                                       : public_state(span, 0);
    add_outcome(scan, watcher, state, outcomes);
    return !scan->db->status;
}

static void take_added(struct watchers *watchers) {
    pthread_mutex_lock(&watchers->lock);
    g_array_append_vals(watchers->waiting, watchers->added->data, watchers->added->len);
    g_array_set_size(watchers->added, 0);
    pthread_mutex_unlock(&watchers->lock);
}

/* True if it left some outcomes for the next call. */
static bool check_all(struct watchers *watchers) {
    take_added(watchers);
    GArray *waiting = watchers->waiting, *outcomes = outcomes_create();
    struct scan scan = {.db = &watchers->db, .queue = -1};
    guint kept = 0;
    db_begin_read(scan.db);
    for (guint i = 0; i < waiting->len; i++) {
        struct watcher watcher = g_array_index(waiting, struct watcher, i);
        if (!check(&scan, &watcher, outcomes))
            g_array_index(waiting, struct watcher, kept++) = watcher;
    }
    db_end(scan.db);
    g_array_set_size(waiting, kept);
    outcomes_deliver(outcomes);
    return scan.bytes > HELPING_BYTES;
}

static void *run(void *argument) {
    struct watchers *watchers = argument;
    struct board_file *board = watchers->store->file.board.shared;
    for (;;) {
        uint32_t seen = board->outcomes.rings, seen_added = watchers->has_added.rings;
        bool stopping = watchers->stopping;
        if (check_all(watchers))
            continue;
        if (stopping)
            return NULL;
        if (watchers->waiting->len > 0)
            bell_wait(&board->outcomes, seen, RECHECK_US);
        else
            bell_wait(&watchers->has_added, seen_added, 60 * RECHECK_US);
    }
}

static void wake(struct watchers *watchers) {
    bell_ring(&watchers->has_added);
    bell_ring(&watchers->store->file.board.shared->outcomes);
}

static errand_status start(struct watchers *watchers) {
    errand_status status = file_connect(&watchers->store->file, &watchers->db);
    if (!status && (status = thread_create(&watchers->thread, "errand-watch", run, watchers)))
        db_close(&watchers->db);
    watchers->started = status == ERRAND_OK;
    return status;
}

errand_status sqlite_watch(struct backend *backend, const char *handler, const errand_id *ids,
                           size_t count, errand_future *const *futures) {
    struct watchers *watchers = ((struct store *)backend)->watchers;
    pthread_mutex_lock(&watchers->lock);
    errand_status status = watchers->started ? ERRAND_OK : start(watchers);
    const char *name = handler ? g_string_chunk_insert_const(watchers->names, handler) : NULL;
    for (size_t i = 0; i < count && !status; i++) {
        struct job_name job = id_parse(&ids[i]);
        struct watcher watcher = {job.job, job.tag, name, .future = errand_future_ref(futures[i])};
        g_array_append_val(watchers->added, watcher);
    }
    pthread_mutex_unlock(&watchers->lock);
    wake(watchers);
    return status;
}

struct watchers *watchers_create(struct store *store) {
    struct watchers *watchers = g_new(struct watchers, 1);
    *watchers = (struct watchers){.store = store,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .added = g_array_new(false, false, sizeof(struct watcher)),
                                  .names = g_string_chunk_new(64),
                                  .waiting = g_array_new(false, false, sizeof(struct watcher))};
    return watchers;
}

void watchers_destroy(struct watchers *watchers) {
    if (watchers->started) {
        watchers->stopping = true;
        wake(watchers);
        pthread_join(watchers->thread, NULL);
        take_added(watchers);
    }
    for (guint i = 0; i < watchers->waiting->len; i++) {
        errand_future *future = g_array_index(watchers->waiting, struct watcher, i).future;
        errand_future_fail(future, ERRAND_CLOSED, "errand was closed before the job had finished");
        errand_future_unref(future);
    }
    db_close(&watchers->db);
    g_array_unref(watchers->waiting);
    g_array_unref(watchers->added);
    g_string_chunk_free(watchers->names);
    pthread_mutex_destroy(&watchers->lock);
    g_free(watchers);
}
