#include "backends/sqlite/queries/walk.h"

#include "backends/sqlite/format/ids.h"

#include <string.h>

enum { SCAN_JOBS = 1000, SCAN_BYTES = 4 << 20 };

errand_state public_state(const struct span *span, int64_t now_ms) {
    switch (span->state) {
    case SPAN_DELAYED:
    case SPAN_RETRYING:
        return span->rank > now_ms ? ERRAND_STATE_DELAYED : ERRAND_STATE_READY;
    case SPAN_DONE:
        return ERRAND_STATE_DONE;
    case SPAN_DEAD:
        return ERRAND_STATE_DEAD;
    case SPAN_CANCELLED:
        return ERRAND_STATE_CANCELLED;
    case SPAN_DELETED:
        return ERRAND_STATE_ANY;
    default:
        return state_is_claimed(span->state) ? ERRAND_STATE_RUNNING : ERRAND_STATE_READY;
    }
}

static int64_t first_waiting(const struct walk *walk, struct db *db, int64_t handler) {
    return db_run(db,
                  "SELECT ifnull(min(first), ?) FROM errand_spans INDEXED BY errand_spans_by_state"
                  " WHERE handler = ? AND state BETWEEN ? AND ?",
                  number(INT64_MAX), number(handler),
                  number(walk->filter->state == ERRAND_STATE_DELAYED ? SPAN_DELAYED : SPAN_READY),
                  number(SPAN_RETRYING));
}

static void next_handler(struct walk *walk, struct db *db) {
    int64_t handler =
        db_run(db,
               "SELECT h.id FROM errand_handlers h JOIN errand_queues q ON q.id = h.queue"
               " WHERE h.id > ?1 AND NOT forgotten AND (?2 IS NULL OR h.name = ?2)"
               " AND (?3 IS NULL OR q.name = ?3) ORDER BY h.id LIMIT 1",
               number(walk->place.handler), text(walk->filter->handler), text(walk->filter->queue));
    walk->place = (struct place){.handler = handler, .rank = -INT64_MAX};
    if (walk->by_number)
        walk->place.job = first_waiting(walk, db, handler);
    walk->ended = handler == 0;
}

static bool next_by_id(struct walk *walk, struct db *db, struct span *stored, struct span *part) {
    struct place *place = &walk->place;
    while ((size_t)place->state < walk->filter->id_count) {
        int64_t job = id_find(db, &walk->filter->ids[place->state++]);
        if (span_find(db, place->handler, job, stored)) {
            *part = *stored;
            part->first = part->last = job;
            return true;
        }
    }
    return false;
}

/* The ranks at which a stored state is the wanted one. False if it never is. */
static bool wanted_ranks(const struct walk *walk, enum span_state state, int64_t *first,
                         int64_t *last) {
    errand_state wanted = walk->filter->state;
    bool early = public_state(&(struct span){.state = state}, walk->now_ms) == wanted;
    bool late =
        public_state(&(struct span){.state = state, .rank = INT64_MAX}, walk->now_ms) == wanted;
    *first = early ? -INT64_MAX : walk->now_ms + 1;
    *last = late ? INT64_MAX : walk->now_ms;
    return early || late;
}

static bool next_by_state(struct walk *walk, struct db *db, struct span *stored) {
    struct place *place = &walk->place;
    if (span_find(db, place->handler, place->job, stored) && stored->state == place->state &&
        stored->rank == place->rank)
        return true;
    for (; place->state >= 0 && place->state < SPAN_STATES; place->state++) {
        int64_t first, last;
        if (wanted_ranks(walk, place->state, &first, &last)) {
            /* What finishes from now on is left out, or a job that is retried and dies again would
             * be met again and again. */
            if (state_is_finished(place->state) && !walk->last_rank)
                walk->last_rank = db_run(db,
                                         "SELECT max(rank) FROM errand_spans"
                                         " WHERE handler = ? AND state = ?",
                                         number(place->handler), number(place->state));
            last = state_is_finished(place->state) ? walk->last_rank : last;
            if (span_next(db, place->handler, place->state, MAX(first, place->rank), place->job,
                          last, stored)) {
                *place = (struct place){place->handler, place->state, stored->rank, stored->first};
                return true;
            }
        }
        place->rank = -INT64_MAX;
        place->job = walk->last_rank = 0;
    }
    return false;
}

static bool next_span(struct walk *walk, struct db *db, struct span *stored, struct span *part) {
    if (walk->filter->id_count > 0)
        return next_by_id(walk, db, stored, part);
    bool by_state = walk->filter->state && !walk->by_number;
    if (!(by_state ? next_by_state(walk, db, stored)
                   : span_find_from(db, walk->place.handler, walk->place.job, stored)))
        return false;
    *part = *stored;
    part->first = MAX(part->first, walk->place.job);
    return true;
}

/* Narrows `part` to its first run of matching jobs, and returns the job after those it looked at.
 */
static int64_t narrow(struct walk *walk, struct db *db, struct span *part, int64_t most) {
    const errand_filter *filter = walk->filter;
    struct value contains =
        filter->contains ? blob(filter->contains, strlen(filter->contains)) : text(NULL);
    sqlite3_stmt *rows = db_query(
        db,
        "SELECT created >= ?3 AND (?4 IS NULL OR instr(payload, ?4)) AND (?5 IS NULL OR ?5 ="
        " (SELECT error FROM errand_failures f WHERE handler = ?6 AND job = j.id"
        "  AND error NOT NULL ORDER BY f.id DESC LIMIT 1)), iif(?4 IS NULL, 0, length(payload))"
        " FROM errand_jobs j WHERE id BETWEEN ?1 AND ?2",
        number(part->first), number(MIN(part->last, part->first + SCAN_JOBS - 1)),
        number(filter->since_ms), contains, text(filter->error), number(part->handler));
    int64_t job = part->first, bytes = 0;
    part->last = job - 1;
    for (; span_length(part) < most && bytes < SCAN_BYTES && db_step(db, rows); job++) {
        bytes += sqlite3_column_int64(rows, 1);
        if (sqlite3_column_int(rows, 0))
            part->last = job;
        else if (span_length(part) > 0)
            break;
        else
            part->first = (part->last = job) + 1;
    }
    sqlite3_reset(rows);
    return job;
}

bool walk_step(struct walk *walk, struct db *db, int64_t most, struct span *stored,
               struct span *part) {
    const errand_filter *filter = walk->filter;
    if (!walk->place.handler || !next_span(walk, db, stored, part)) {
        next_handler(walk, db);
        return false;
    }
    errand_state state = public_state(stored, walk->now_ms);
    /* A done job has no error, though its failed attempts are kept. */
    if (state == ERRAND_STATE_ANY || (filter->state && state != filter->state) ||
        (filter->error && state == ERRAND_STATE_DONE)) {
        walk->place.job = part->last + 1;
        return false;
    }

    int64_t first = part->first, next;
    if (filter->since_ms || filter->contains || filter->error) {
        next = narrow(walk, db, part, most);
        next = MAX(next, first + 1);
    } else {
        part->last = first + MIN(span_length(part), most) - 1;
        next = part->last + 1;
    }
    walk->place.job = next;
    walk->examined += next - first;
    return span_length(part) > 0;
}
