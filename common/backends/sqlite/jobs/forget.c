#include "backends/sqlite/jobs/forget.h"

void forget_begin(struct change *change, int64_t handler) {
    db_run(
        change->db,
        "UPDATE errand_handlers SET name = NULL, forgotten = 1, catch_up_next = NULL WHERE id = ?",
        number(handler));
    change->has_outcomes = true;
}

static int64_t next_handler(struct db *db) {
    return db_run(
        db,
        "SELECT id FROM errand_handlers WHERE forgotten AND EXISTS (SELECT 1 FROM"
        " errand_spans INDEXED BY errand_spans_by_state WHERE handler = id AND state < ?)",
        number(SPAN_DELETED));
}

bool forget_is_due(struct db *db) {
    return next_handler(db) != 0;
}

/* False if it stopped to keep the transaction short. */
static bool delete_all(struct change *change, int64_t handler, enum span_state state) {
    for (struct span span; span_first(change->db, handler, state, INT64_MIN, INT64_MAX, &span);) {
        struct span part = span_as(span, SPAN_DELETED, change->now_ms);
        part.last = MIN(part.last, part.first + PART_JOBS_MAX - 1);
        span_set(change, &span, part);
        if (change_is_long(change))
            return false;
    }
    return true;
}

bool forget_step(struct change *change) {
    for (int64_t handler; (handler = next_handler(change->db));) {
        /* Blocked jobs go first, or they would be made ready only to be deleted. */
        if (!delete_all(change, handler, SPAN_BLOCKED))
            return true;
        for (enum span_state state = 0; state < SPAN_DELETED; state++)
            if (!delete_all(change, handler, state))
                return true;
    }
    return false;
}
