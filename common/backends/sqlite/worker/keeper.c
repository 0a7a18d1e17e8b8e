/* A worker's two background threads. One only listens and beats, so that nothing the database does
 * can make the worker deaf or seem dead. The other recovers, does the long chores and checkpoints.
 */
#include "backends/sqlite/file/log.h"
#include "backends/sqlite/jobs/catch_up.h"
#include "backends/sqlite/jobs/forget.h"
#include "backends/sqlite/jobs/stint.h"
#include "backends/sqlite/worker/worker.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

enum {
    BEAT_MS = 500,
    ROUND_MS = 500,
    SILENT_ROUNDS = 40, /* counted, not timed, so that a pause of the whole machine is no death */
    CHORE_WAIT_MS = 500,
};

struct keeper {
    struct worker *worker;
    struct db db;
    pthread_t listener, tender;
    bool has_listener, has_tender;
    atomic_bool stopping;
    struct bell stop;
    struct stint stint;
};

static void *listen_and_beat(void *argument) {
    struct keeper *keeper = argument;
    struct store *store = keeper->worker->store;
    struct board_file *board = store->file.board.shared;
    /* A batch thread does not push aside the thread that wakes it. So a submitter on the same core
     * gets to start its sync, and the claim is made while the disk works. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    uint32_t seen = board->work.rings;
    store->base.host.wake(store->base.host.context);
    while (!keeper->stopping) {
        int seat = store->file.board.own_seat;
        board->seats[seat].silent_rounds = 0;
        bell_wait(&board->work, seen, BEAT_MS * 1000);
        uint32_t rings = board->work.rings;
        if (rings != seen)
            store->base.host.wake(store->base.host.context);
        seen = rings;
    }
    return NULL;
}

static bool is_alive(struct keeper *keeper, int64_t worker, int seat) {
    const struct board *board = &keeper->worker->store->file.board;
    if (!board_is_seated(board, seat, worker))
        return false;
    struct seat *shared = &board->shared->seats[seat];
    uint32_t round = (uint32_t)(clock_steady_ms() / ROUND_MS);
    if (atomic_exchange(&shared->counted_round, round) != round)
        shared->silent_rounds++;
    return shared->silent_rounds <= SILENT_ROUNDS;
}

static void begin_chore(struct keeper *keeper, struct change *change) {
    change_begin(change, &keeper->db, keeper->worker->store->base.settings->now_ms(),
                 clock_steady_ms() + CHORE_WAIT_MS);
}

/* A chore that fails is tried again in the next round, and the engine reports a store in trouble.
 */
static void recover(struct keeper *keeper) {
    struct db *db = &keeper->db;
    g_autoptr(GArray) dead = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GString) names = g_string_new(NULL);
    db_begin_read(db);
    sqlite3_stmt *row =
        db_prepare(db, "SELECT id, seat, name FROM errand_workers WHERE ended IS NULL", NULL);
    while (db_step(db, row)) {
        int64_t worker = sqlite3_column_int64(row, 0);
        if (!is_alive(keeper, worker, sqlite3_column_int(row, 1))) {
            g_array_append_val(dead, worker);
            g_string_append_printf(names, " %s", column_text(row, 2));
        }
    }
    if (db_end(db) || dead->len == 0)
        return;

    struct change change;
    begin_chore(keeper, &change);
    for (guint i = 0; i < dead->len; i++)
        worker_dismiss(&change, g_array_index(dead, int64_t, i), true);
    if (change_commit(&change) == ERRAND_OK)
        report(keeper->worker->store->base.settings, ERRAND_LEVEL_WARNING, "worker",
               "took back the jobs of a worker that died or stopped answering:%s", names->str);
}

/* The work that is too long for one transaction, the most urgent first. */
static void do_chores_for_a_round(struct keeper *keeper) {
    struct store *store = keeper->worker->store;
    const struct settings *settings = store->base.settings;
    struct db *db = &keeper->db;
    int64_t until_ms = clock_steady_ms() + ROUND_MS;
    db_begin_read(db);
    bool more = catch_up_is_due(db) || forget_is_due(db) ||
                prune_is_due(db, settings->now_ms(), settings->keep_ms);
    db_end(db);
    while (more && !keeper->stopping && clock_steady_ms() < until_ms) {
        struct change change;
        begin_chore(keeper, &change);
        more = catch_up_step(&change) || forget_step(&change) || prune(&change, settings->keep_ms);
        more = change_commit(&change) == ERRAND_OK && more;
        if (more)
            stint_give_way(&keeper->stint, store);
    }
    if (!more)
        keeper->stint = (struct stint){0};
}

static void *tend(void *argument) {
    struct keeper *keeper = argument;
    while (!keeper->stopping) {
        int64_t next_ms = clock_steady_ms() + ROUND_MS;
        recover(keeper);
        do_chores_for_a_round(keeper);
        log_checkpoint(&keeper->db);
        int64_t rest_ms = next_ms - clock_steady_ms();
        bell_wait(&keeper->stop, 0, MAX(rest_ms, 0) * 1000);
    }
    return NULL;
}

errand_status keeper_start(struct worker *worker, struct keeper **out) {
    struct keeper *keeper = *out = g_new0(struct keeper, 1);
    keeper->worker = worker;
    errand_status status = file_connect(&worker->store->file, &keeper->db);
    if (status)
        return status;
    recover(keeper); /* before the first claim, so that a restart goes on where it ended */
    if ((status = thread_create(&keeper->listener, "errand-listen", listen_and_beat, keeper)))
        return status;
    keeper->has_listener = true;
    status = thread_create(&keeper->tender, "errand-tend", tend, keeper);
    keeper->has_tender = status == ERRAND_OK;
    return status;
}

void keeper_stop(struct keeper *keeper) {
    if (!keeper)
        return;
    keeper->stopping = true;
    bell_ring(&keeper->stop);
    bell_ring(&keeper->worker->store->file.board.shared->work);
    if (keeper->has_listener)
        pthread_join(keeper->listener, NULL);
    if (keeper->has_tender)
        pthread_join(keeper->tender, NULL);
    db_close(&keeper->db);
    g_free(keeper);
}
