#include "backends/sqlite/backup/backup.h"
#include "backends/sqlite/worker/worker.h"
#include "job/clock.h"

void adopt_workers(struct change *change, const struct board *board) {
    struct db *db = change->db;
    for (int64_t id; (id = db_execute(db, "SELECT id FROM errand_workers WHERE ended IS NULL"));)
        worker_dismiss(change, id, false);
    /* An id is the token of a worker's claims. One that was given again would let an outcome from
     * before land on a job of this file. */
    int64_t last = db_run(
        db, "SELECT max(?, ifnull(max(seq), 0)) FROM sqlite_sequence WHERE name = 'errand_workers'",
        number(board_last_worker(board)));
    db_execute(db, "DELETE FROM sqlite_sequence WHERE name = 'errand_workers'");
    db_run(db, "INSERT INTO sqlite_sequence VALUES ('errand_workers', ?)", number(last));
    change->has_work = change->has_outcomes = true;
}

errand_status adopt_file(struct file *file, struct db *db) {
    struct change change;
    change_begin(&change, db, file->settings->now_ms(), clock_steady_ms() + LOCK_WAIT_MS);
    bool is_due = db->board->is_replaced;
    if (is_due)
        adopt_workers(&change, &file->board);
    errand_status status = change_commit(&change);
    if (!status && is_due)
        db->board->is_replaced = false;
    return status;
}
