/* Takes one handler's next jobs. */
#include "backends/sqlite/format/ids.h"
#include "backends/sqlite/worker/turns.h"
#include "job/rate.h"

/* What one handler may do in a transaction besides claiming, so that the write lock is never held
 * for long. Once many handlers have made it long all the same, each does only a little. */
enum { STEP_SPANS = 500, STEP_JOBS = 4000, A_LITTLE = 16 };

enum { ID, CREATED, TAG, KEY, PREVIOUS, UNIQUE, TWIN, TRACEPARENT, TRACESTATE, PAYLOAD };

struct claiming {
    struct change *change;
    struct claim *claim;
    struct turns turns;
    size_t room, bytes;
    int passed; /* jobs set aside */
    bool has_blocked, must_pause;
};

static bool is_enough(const struct change *change, int done, int most) {
    return done >= most || (done > 0 && done % A_LITTLE == 0 && change_is_long(change));
}

static bool has_room(const struct claiming *claiming) {
    return claiming->claim->jobs.count < claiming->room &&
           claiming->bytes < claiming->claim->bytes && !claiming->must_pause;
}

static struct candidate read_candidate(const struct claiming *claiming, sqlite3_stmt *row) {
    struct candidate candidate = {sqlite3_column_int64(row, ID), column_text(row, KEY),
                                  .unique = column_text(row, UNIQUE)};
    if (candidate.key) {
        candidate.previous = sqlite3_column_int64(row, PREVIOUS);
        candidate.holding = holding_find(claiming->turns.subscription, candidate.key);
    }
    if (candidate.unique)
        candidate.twin = sqlite3_column_int64(row, TWIN);
    return candidate;
}

static void take(struct claiming *claiming, const struct span *source, sqlite3_stmt *row,
                 const struct candidate *candidate) {
    struct worker *worker = claiming->turns.worker;
    struct subscription *subscription = claiming->turns.subscription;
    struct submitted submitted = {.payload = sqlite3_column_blob(row, PAYLOAD),
                                  .key = candidate->key,
                                  .traceparent = column_text(row, TRACEPARENT)};
    submitted.size = sqlite3_column_bytes(row, PAYLOAD);
    submitted.tracestate = submitted.traceparent ? column_text(row, TRACESTATE) : NULL;
    errand_job *job = job_create(sizeof(struct sqlite_job), &worker->store->base,
                                 subscription->settings, &submitted);
    id_format(&job->submitted.id,
              (struct job_name){candidate->job, sqlite3_column_int64(row, TAG)});
    job->due_ms = source->due_ms ? source->due_ms : sqlite3_column_int64(row, CREATED);
    job->attempts_spent = (int)source->attempts;
    job->crashes = claiming->claim->is_isolated ? 0 : (int)source->crashes;
    sqlite_job(job)->number = candidate->job;
    sqlite_job(job)->worker = worker->id;
    held_add(worker, subscription, candidate->holding, job);
    claiming->bytes += job->submitted.size;
    job_list_push(&claiming->claim->jobs, job);
}

static void flush_taken(struct edit *edit, struct span *taken, int64_t next) {
    if (taken->last >= taken->first)
        edit_set(edit, *taken);
    taken->first = next;
    taken->last = next - 1;
}

static void claim_span(struct claiming *claiming, const struct span *source, enum span_state as) {
    struct change *change = claiming->change;
    struct span taken = span_as(*source, as, claiming->turns.worker->id);
    taken.last = taken.first - 1;
    if (claiming->claim->is_isolated) {
        taken.suspicions = ABOVE_SUSPICION;
        taken.crashes = 0;
    }
    int64_t last_taken = 0;

    struct edit edit;
    edit_begin(&edit, change, source);
    sqlite3_stmt *row = db_query(change->db,
                                 "SELECT id, created, tag, key, previous, unique_key, twin,"
                                 " traceparent, tracestate, payload"
                                 " FROM errand_jobs WHERE id BETWEEN ? AND ?",
                                 number(source->first), number(source->last));
    for (int64_t job = source->first; job <= source->last && has_room(claiming); job++) {
        if (!db_step(change->db, row)) {
            db_fail(change->db, ERRAND_UNAVAILABLE, "the database is damaged: a job is missing");
            break;
        }
        struct candidate candidate = read_candidate(claiming, row);
        struct span aside;
        enum turn turn = candidate.key || candidate.unique
                             ? turn_of(&claiming->turns, &edit, source, &candidate, &aside)
                             : TURN_NOW;
        if (turn == TURN_NOW) {
            take(claiming, source, row, &candidate);
            last_taken = taken.last = job;
            continue;
        }
        if (turn == TURN_UNKNOWN) {
            claiming->must_pause = true;
            break;
        }
        aside.first = job;
        aside.last = job = source->chained ? source->last : job;
        flush_taken(&edit, &taken, job + 1);
        edit_set(&edit, aside);
        claiming->must_pause = is_enough(change, ++claiming->passed, STEP_JOBS);
    }
    sqlite3_reset(row);
    flush_taken(&edit, &taken, 0);
    edit_end(&edit);

    /* Jobs that waited for these may now follow them to this worker. */
    if (last_taken && claiming->has_blocked && claiming->claim->key_depth > 1 && has_room(claiming))
        spans_unblock(change, source->handler, source->first, last_taken);
}

/* Returns when the next one falls due. */
static int64_t promote_due(struct change *change, int64_t handler, enum span_state state) {
    struct span span;
    for (int i = 0; span_first(change->db, handler, state, 0, INT64_MAX, &span); i++) {
        if (span.rank > change->now_ms || is_enough(change, i, STEP_SPANS))
            return span.rank;
        span_set(change, &span, span_as_ready(span));
    }
    return INT64_MAX;
}

/* For suspects from when the handler's code ran inside a worker. False if some are left. */
static bool acquit(struct change *change, int64_t handler) {
    struct span span;
    for (int i = 0; span_first(change->db, handler, SPAN_SUSPECT, INT64_MIN, INT64_MAX, &span);
         i++) {
        if (is_enough(change, i, STEP_SPANS))
            return false;
        struct span acquitted = span;
        acquitted.suspicions = acquitted.crashes = 0;
        span_set(change, &span, span_as_ready(acquitted));
    }
    return true;
}

/* False if it stopped only to keep the transaction short. */
static bool claim_ready(struct claiming *claiming) {
    bool alone = claiming->claim->is_trial;
    struct span span;
    for (size_t spans = 0; has_room(claiming); spans++) {
        if (spans == STEP_SPANS + claiming->room)
            return false;
        if (!span_first(claiming->change->db, claiming->turns.subscription->handler,
                        alone ? SPAN_SUSPECT : SPAN_READY, INT64_MIN, INT64_MAX, &span))
            break;
        claim_span(claiming, &span, alone ? SPAN_TRIAL : SPAN_RUNNING);
    }
    return !claiming->must_pause;
}

struct survey {
    bool is_held_back; /* it is paused, or has yet to catch up */
    struct pace pace;
    bool revived_are_running;
    unsigned states; /* a bit for each state that has jobs */
};

static bool has(const struct survey *survey, enum span_state state) {
    return survey->states >> state & 1;
}

static struct survey survey_of(struct db *db, int64_t handler) {
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT paused OR catch_up_next NOT NULL, pace,"
                 " (SELECT sum(1 << state) FROM errand_counts WHERE handler = ?1 AND jobs > 0),"
                 " EXISTS (SELECT 1 FROM errand_spans INDEXED BY errand_spans_by_state"
                 "  WHERE handler = ?1 AND state BETWEEN ?2 AND ?3 AND revived)"
                 " FROM errand_handlers WHERE id = ?1",
                 number(handler), number(SPAN_RUNNING), number(SPAN_CANCELLING));
    struct survey survey = {0};
    while (db_step(db, row))
        survey = (struct survey){sqlite3_column_int(row, 0),
                                 {sqlite3_column_int64(row, 1)},
                                 sqlite3_column_int(row, 3),
                                 sqlite3_column_int(row, 2)};
    return survey;
}

static bool has_suspect(struct db *db, int64_t handler) {
    return span_first(db, handler, SPAN_SUSPECT, INT64_MIN, INT64_MAX, &(struct span){0});
}

int64_t claim_jobs(struct worker *worker, struct change *change, struct subscription *subscription,
                   struct claim *claim) {
    struct db *db = change->db;
    int64_t handler = subscription->handler;
    struct survey survey = survey_of(db, handler);
    if (has(&survey, SPAN_CANCELLING))
        held_stop_cancelled(worker, subscription);
    int64_t delayed_ms =
        has(&survey, SPAN_DELAYED) ? promote_due(change, handler, SPAN_DELAYED) : INT64_MAX;
    int64_t retry_ms = promote_due(change, handler, SPAN_RETRYING);
    int64_t next_ms = MIN(delayed_ms, retry_ms);
    if (claim->is_isolated && has(&survey, SPAN_SUSPECT) && !acquit(change, handler))
        next_ms = change->now_ms;
    if (survey.is_held_back)
        return next_ms;

    struct rate rate = claim->rate;
    bool rate_is_open = rate_allows(rate, &survey.pace, change->now_ms, 1) > 0;
    /* Or a backlog would take every turn that the rate gives. */
    bool is_suspects_turn = rate.count && rate_is_open && has_suspect(db, handler);
    size_t wanted = is_suspects_turn && !claim->is_trial ? 0 : claim->room;
    struct claiming claiming = {change,
                                claim,
                                {worker, subscription, claim, change->now_ms,
                                 survey.revived_are_running,
                                 .search = {db, handler, .until_ms = change->until_ms}},
                                .room = rate_allows(rate, &survey.pace, change->now_ms, wanted),
                                .has_blocked = has(&survey, SPAN_BLOCKED)};
    if (!claim_ready(&claiming))
        next_ms = change->now_ms;
    turns_finish(&claiming.turns);

    /* The engine stops all handlers for a suspect, so it is told only of one that may start. */
    claim->has_suspect = !claim->is_isolated && rate_is_open && has_suspect(db, handler);
    if (rate.count == 0)
        return next_ms;
    rate_spend(rate, &survey.pace, claim->jobs.count);
    if (claim->jobs.count > 0 || claiming.room == 0)
        db_run(db, "UPDATE errand_handlers SET pace = ?1 WHERE id = ?2 AND pace != ?1",
               number(survey.pace.next_ns), number(handler));
    bool held_back = claim->jobs.count == claiming.room && claiming.room < wanted;
    return held_back ? MIN(next_ms, rate_next_ms(survey.pace)) : next_ms;
}
