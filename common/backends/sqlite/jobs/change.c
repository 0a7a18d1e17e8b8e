#include "backends/sqlite/jobs/change.h"

#include "backends/sqlite/file/log.h"
#include "backends/sqlite/jobs/append.h"
#include "job/clock.h"

#include <string.h>

enum { LONG_MS = 50, A_LITTLE = 16, CRAMPED_EDITS = 200 };

void change_begin(struct change *change, struct db *db, int64_t now_ms, int64_t give_up_ms) {
    *change =
        (struct change){db, now_ms, .tallies = g_array_new(false, true, sizeof(struct tally))};
    db_begin_write(db, give_up_ms);
    /* A write comes first, since SQLite does not wait for the lock in a transaction that has read.
     */
    if (db->borrowed)
        db_execute(db, "DELETE FROM errand_format WHERE 0");
    schema_require_current(db);
    change->until_ms = clock_steady_ms() + LONG_MS;
}

bool change_is_long(const struct change *change) {
    return clock_steady_ms() > change->until_ms ||
           (change->db->is_cramped && change->edits >= CRAMPED_EDITS);
}

bool change_has_done_enough(const struct change *change, int done, int most) {
    return done >= most || (done > 0 && done % A_LITTLE == 0 && change_is_long(change));
}

static void follow_up_if_ended(struct change *change, int64_t group) {
    sqlite3_stmt *ended =
        db_query(change->db,
                 "DELETE FROM errand_groups WHERE id = ? AND unfinished = 0 AND then_queue NOT NULL"
                 " RETURNING then_queue,"
                 " printf('{\"done\":%d,\"dead\":%d,\"cancelled\":%d}', done, dead, cancelled)",
                 number(group));
    while (db_step(change->db, ended)) {
        const char *payload = column_text(ended, 1);
        errand_request request = {
            .queue = column_text(ended, 0), .payload = payload, .size = strlen(payload)};
        append_one(change, &request);
    }
}

static void follow_up_groups(struct change *change) {
    g_autoptr(GArray) groups = g_steal_pointer(&change->ended_groups);
    for (guint i = 0; groups && i < groups->len; i++)
        follow_up_if_ended(change, g_array_index(groups, int64_t, i));
}

void change_flush(struct change *change) {
    struct db *db = change->db;
    follow_up_groups(change);
    for (guint i = 0; i < change->tallies->len; i++) {
        const struct tally *tally = &g_array_index(change->tallies, struct tally, i);
        for (int state = 0; state < SPAN_STATES; state++)
            if (tally->jobs[state])
                db_run(db,
                       "INSERT INTO errand_counts VALUES (?1, ?2, ?3)"
                       " ON CONFLICT DO UPDATE SET jobs = jobs + ?3",
                       number(tally->handler), number(state), number(tally->jobs[state]));
    }
    g_array_set_size(change->tallies, 0);
}

errand_status change_commit(struct change *change) {
    struct db *db = change->db;
    change_flush(change);
    g_array_unref(change->tallies);

    /* Ringing before the commit lets a worker wake meanwhile. It then waits for the write lock, so
     * it sees the jobs, even if the transaction is an application's and ends much later. */
    if (!db->status && change->has_work)
        bell_ring(&db->board->work);
    errand_status status = log_commit(db);
    if (!status && change->has_outcomes)
        bell_ring(&db->board->outcomes);
    return status;
}
