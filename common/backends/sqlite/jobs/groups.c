#include "backends/sqlite/jobs/groups.h"

enum column { UNFINISHED, DONE, DEAD, CANCELLED, NONE };

static enum column column_of(enum span_state state) {
    switch (state) {
    case SPAN_DONE:
        return DONE;
    case SPAN_DEAD:
        return DEAD;
    case SPAN_CANCELLED:
    case SPAN_DELETED:
        return CANCELLED;
    case SPAN_STATES:
        return NONE;
    default:
        return UNFINISHED;
    }
}

static void note_ended(struct change *change, int64_t group) {
    if (!change->ended_groups)
        change->ended_groups = g_array_new(false, false, sizeof group);
    g_array_append_val(change->ended_groups, group);
}

void groups_ensure(struct change *change, int64_t group) {
    db_run(change->db, "INSERT OR IGNORE INTO errand_groups (id) VALUES (?)", number(group));
}

static void count(struct change *change, int64_t group, enum span_state from, enum span_state to,
                  int64_t jobs) {
    int64_t more[NONE + 1] = {0};
    more[column_of(from)] = -jobs;
    more[column_of(to)] = jobs;
    bool ended =
        db_run(change->db,
               "UPDATE errand_groups SET unfinished = unfinished + ?, done = done + ?,"
               " dead = dead + ?, cancelled = cancelled + ? WHERE id = ? RETURNING unfinished = 0",
               number(more[UNFINISHED]), number(more[DONE]), number(more[DEAD]),
               number(more[CANCELLED]), number(group));
    if (ended)
        note_ended(change, group);
}

static bool any_are_awaited(struct change *change) {
    if (change->awaited == AWAITED_UNKNOWN)
        change->awaited =
            db_execute(change->db, "SELECT 1 FROM errand_awaited") ? AWAITED_SOME : AWAITED_NONE;
    return change->awaited == AWAITED_SOME;
}

void groups_count(struct change *change, enum span_state from, const struct span *part) {
    enum span_state to = part->state;
    /* Deleting a finished job does not change how it ended. */
    if (column_of(from) == column_of(to) || (to == SPAN_DELETED && state_is_finished(from)))
        return;
    if (part->group)
        count(change, part->group, from, to, span_length(part));
    if (from == SPAN_STATES || !any_are_awaited(change))
        return;
    sqlite3_stmt *row = db_query(change->db,
                                 "SELECT group_id, count(*) FROM errand_awaited"
                                 " WHERE handler = ? AND job BETWEEN ? AND ? GROUP BY group_id",
                                 number(part->handler), number(part->first), number(part->last));
    while (db_step(change->db, row))
        count(change, sqlite3_column_int64(row, 0), from, to, sqlite3_column_int64(row, 1));
}

void groups_await(struct change *change, int64_t group, const struct span *job) {
    if (job->group == group)
        return;
    db_run(change->db, "INSERT OR IGNORE INTO errand_awaited VALUES (?, ?, ?)",
           number(job->handler), number(job->first), number(group));
    if (sqlite3_changes(change->db->handle) == 0)
        return;
    change->awaited = AWAITED_SOME;
    groups_ensure(change, group);
    count(change, group, SPAN_STATES, job->state, 1);
}

void groups_close(struct change *change, int64_t group, const char *then_queue) {
    if (!then_queue) {
        db_run(change->db, "DELETE FROM errand_groups WHERE id = ?", number(group));
        return;
    }
    groups_ensure(change, group);
    db_run(change->db, "UPDATE errand_groups SET then_queue = ? WHERE id = ?", text(then_queue),
           number(group));
    note_ended(change, group);
}
