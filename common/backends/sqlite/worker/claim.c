/* Takes one handler's next jobs. */
#include "backends/sqlite/worker/reader.h"
#include "backends/sqlite/worker/turns.h"
#include "job/rate.h"

/* What one handler may do in a transaction besides claiming: spans to visit, and jobs to set aside.
 */
enum { STEP_SPANS = 500, STEP_JOBS = 4000 };

struct claiming {
    struct change *change;
    struct claim *claim;
    struct turns turns;
    struct reader reader;
    size_t room, bytes;
    int passed; /* jobs set aside */
    bool has_blocked, must_pause;
};

static bool has_room(const struct claiming *claiming) {
    return claiming->claim->jobs.count < claiming->room &&
           claiming->bytes < claiming->claim->bytes && !claiming->must_pause;
}

static void take(struct claiming *claiming, const struct span *source,
                 const struct candidate *candidate) {
    struct worker *worker = claiming->turns.worker;
    struct subscription *subscription = claiming->turns.subscription;
    struct submitted submitted = reader_submitted(&claiming->reader, candidate);
    errand_job *job = job_create(sizeof(struct sqlite_job), subscription->settings, &submitted);
    job->due_ms = source->due_ms ? source->due_ms : reader_created_ms(&claiming->reader);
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
    for (int64_t job = source->first; job <= source->last && has_room(claiming); job++) {
        struct candidate candidate;
        if (!reader_read(&claiming->reader, job, source->last, &candidate))
            break;
        if (candidate.key)
            candidate.holding = holding_find(claiming->turns.subscription, candidate.key);
        struct span aside;
        enum turn turn = candidate.key || candidate.unique
                             ? turn_of(&claiming->turns, &edit, source, &candidate, &aside)
                             : TURN_NOW;
        if (turn == TURN_NOW) {
            take(claiming, source, &candidate);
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
        claiming->must_pause = change_has_done_enough(change, ++claiming->passed, STEP_JOBS);
    }
    reader_stop(&claiming->reader);
    flush_taken(&edit, &taken, 0);
    edit_end(&edit);

    /* Jobs that waited for these may now follow them to this worker. */
    if (last_taken && claiming->has_blocked && claiming->claim->key_depth > 1 && has_room(claiming))
        spans_unblock(change, source->handler, source->first, last_taken);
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
    if (claim->is_isolated && has(&survey, SPAN_SUSPECT) && !promote_suspects(change, handler))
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
                                .reader = {.db = db},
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
