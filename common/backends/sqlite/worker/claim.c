/* Takes one handler's next jobs.
 *
 * Each keyed job names the job of its key before it. It may be claimed once that one has finished,
 * or by the worker that holds it. Otherwise it is set aside until then, so that no claim passes
 * over it twice. */
#include "backends/sqlite/worker/held.h"
#include "job/rate.h"

enum {
    /* What one transaction does besides claiming, so that the write lock is never held for long. */
    STEP_SPANS = 500,
    STEP_JOBS = 4000,
    /* A job that runs out of turn waits this long for another worker to let go of its key. */
    KEY_RECHECK_MS = 100,
};

enum { ID, CREATED, KEY, PREVIOUS, TRACEPARENT, PAYLOAD, TRACESTATE };

struct claiming {
    struct worker *worker;
    struct change *change;
    struct subscription *subscription;
    struct claim *claim;
    size_t room, bytes;
    int64_t passed; /* jobs set aside */
    bool has_blocked, revived_are_running;
    GHashTable *others_keys; /* loaded when first needed */
    struct span finished;    /* see spans_find_unfinished() */
};

static bool has_room(const struct claiming *claiming) {
    return claiming->claim->jobs.count < claiming->room &&
           claiming->bytes < claiming->claim->bytes && claiming->passed < STEP_JOBS;
}

static bool is_running_elsewhere(struct claiming *claiming, const char *key) {
    if (!claiming->others_keys) {
        struct db *db = claiming->change->db;
        claiming->others_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        sqlite3_stmt *keys =
            db_query(db,
                     "SELECT key FROM errand_spans INDEXED BY errand_spans_by_state"
                     " CROSS JOIN errand_jobs ON id BETWEEN first AND last"
                     " WHERE handler = ? AND state BETWEEN ? AND ? AND rank != ? AND key NOT NULL",
                     number(claiming->subscription->handler), number(SPAN_RUNNING),
                     number(SPAN_CANCELLING), number(claiming->worker->id));
        while (db_step(db, keys))
            g_hash_table_add(claiming->others_keys, g_strdup(column_text(keys, 0)));
    }
    return g_hash_table_contains(claiming->others_keys, key);
}

/* The job that this one must wait for, or 0. */
static int64_t find_blocker(struct claiming *claiming, const struct span *source, int64_t previous,
                            const struct holding *holding) {
    bool may_follow = holding && holding->count < claiming->claim->key_depth;
    /* An earlier job of this span has just been claimed or set aside. */
    int64_t blocker = previous >= source->first || (holding && holding->latest == previous)
                          ? previous
                          : spans_find_unfinished(claiming->change->db, source->handler, previous,
                                                  &claiming->finished);
    return may_follow && holding->latest == blocker ? 0 : blocker;
}

static errand_job *read_job(struct claiming *claiming, const struct span *source, sqlite3_stmt *row,
                            const char *key) {
    struct worker *worker = claiming->worker;
    struct submitted submitted = {.payload = sqlite3_column_blob(row, PAYLOAD),
                                  .key = key,
                                  .traceparent = column_text(row, TRACEPARENT),
                                  .tracestate = column_text(row, TRACESTATE)};
    submitted.size = sqlite3_column_bytes(row, PAYLOAD);
    errand_job *job = job_create(sizeof(struct sqlite_job), &worker->store->base,
                                 claiming->subscription->settings, &submitted);
    job->due_ms = source->due_ms ? source->due_ms : sqlite3_column_int64(row, CREATED);
    job->attempts_spent = (int)source->attempts;
    job->crashes = claiming->claim->is_isolated ? 0 : (int)source->crashes;
    sqlite_job(job)->worker = worker->id;
    return job;
}

/* Claims the job in `row` and returns false, or says in `aside` where it is to wait. */
static bool must_wait(struct claiming *claiming, const struct edit *edit, const struct span *source,
                      sqlite3_stmt *row, struct span *aside) {
    const char *key = column_text(row, KEY);
    struct holding *holding = key ? holding_find(claiming->subscription, key) : NULL;
    int64_t previous = key ? sqlite3_column_int64(row, PREVIOUS) : 0;
    int64_t blocker = previous ? find_blocker(claiming, source, previous, holding) : 0;
    if (blocker) {
        /* Behind a neighbour that is set aside too, it joins that one's span. */
        bool joins = edit->pending.state == SPAN_BLOCKED && edit->pending.last == blocker &&
                     blocker + 1 == sqlite3_column_int64(row, ID);
        *aside = span_as(*source, SPAN_BLOCKED, joins ? edit->pending.rank : blocker);
        aside->chained = true;
        return true;
    }
    if (key && (source->revived || claiming->revived_are_running) &&
        is_running_elsewhere(claiming, key)) {
        *aside = span_as(*source, SPAN_RETRYING, claiming->change->now_ms + KEY_RECHECK_MS);
        return true;
    }

    errand_job *job = read_job(claiming, source, row, key);
    sqlite_job(job)->number = sqlite3_column_int64(row, ID);
    id_format(&job->submitted.id, sqlite_job(job)->number);
    held_add(claiming->worker, claiming->subscription, holding, job);
    claiming->bytes += job->submitted.size;
    job_list_push(&claiming->claim->jobs, job);
    return false;
}

static void flush_taken(struct edit *edit, struct span *taken, int64_t next) {
    if (taken->last >= taken->first)
        edit_set(edit, *taken);
    taken->first = next;
    taken->last = next - 1;
}

static void claim_span(struct claiming *claiming, const struct span *source, enum span_state as) {
    struct change *change = claiming->change;
    struct span taken = span_as(*source, as, claiming->worker->id);
    taken.last = taken.first - 1;
    if (claiming->claim->is_isolated) {
        taken.suspicions = ABOVE_SUSPICION;
        taken.crashes = 0;
    }
    int64_t last_taken = 0;

    struct edit edit;
    edit_begin(&edit, change, source);
    sqlite3_stmt *row =
        db_query(change->db,
                 "SELECT id, created, key, previous, traceparent, payload, tracestate"
                 " FROM errand_jobs WHERE id BETWEEN ? AND ?",
                 number(source->first), number(source->last));
    for (int64_t job = source->first; job <= source->last && has_room(claiming); job++) {
        if (!db_step(change->db, row)) {
            db_fail(change->db, ERRAND_UNAVAILABLE, "the database is damaged: a job is missing");
            break;
        }
        struct span aside;
        if (!must_wait(claiming, &edit, source, row, &aside)) {
            last_taken = taken.last = job;
            continue;
        }
        aside.first = job;
        aside.last = job = source->chained ? source->last : job;
        flush_taken(&edit, &taken, job + 1);
        edit_set(&edit, aside);
        claiming->passed++;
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
        if (span.rank > change->now_ms || i == STEP_SPANS)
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
        if (i == STEP_SPANS)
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
        if (!span_first(claiming->change->db, claiming->subscription->handler,
                        alone ? SPAN_SUSPECT : SPAN_READY, INT64_MIN, INT64_MAX, &span))
            break;
        claim_span(claiming, &span, alone ? SPAN_TRIAL : SPAN_RUNNING);
    }
    return claiming->passed < STEP_JOBS;
}

struct survey {
    bool paused;
    struct pace pace;
    bool revived_are_running;
    unsigned states; /* a bit for each state that has jobs */
};

static bool has(const struct survey *survey, enum span_state state) {
    return survey->states >> state & 1;
}

static struct survey survey_of(struct db *db, int64_t handler, int64_t worker) {
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT paused, pace,"
                 " (SELECT sum(1 << state) FROM errand_counts WHERE handler = ?1 AND jobs > 0),"
                 " EXISTS (SELECT 1 FROM errand_spans INDEXED BY errand_spans_by_state"
                 "  WHERE handler = ?1 AND state BETWEEN ?2 AND ?3 AND rank != ?4 AND revived)"
                 " FROM errand_handlers WHERE id = ?1",
                 number(handler), number(SPAN_RUNNING), number(SPAN_CANCELLING), number(worker));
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
    struct survey survey = survey_of(db, handler, worker->id);
    if (has(&survey, SPAN_CANCELLING))
        held_stop_cancelled(worker, subscription);
    int64_t delayed_ms =
        has(&survey, SPAN_DELAYED) ? promote_due(change, handler, SPAN_DELAYED) : INT64_MAX;
    int64_t retry_ms = promote_due(change, handler, SPAN_RETRYING);
    int64_t next_ms = MIN(delayed_ms, retry_ms);
    if (claim->is_isolated && has(&survey, SPAN_SUSPECT) && !acquit(change, handler))
        next_ms = change->now_ms;
    if (survey.paused)
        return next_ms;

    struct rate rate = claim->rate;
    bool rate_is_open = rate_allows(rate, &survey.pace, change->now_ms, 1) > 0;
    /* Or a backlog would take every turn that the rate gives. */
    bool is_suspects_turn = rate.count && rate_is_open && has_suspect(db, handler);
    size_t wanted = is_suspects_turn && !claim->is_trial ? 0 : claim->room;
    struct claiming claiming = {worker,
                                change,
                                subscription,
                                claim,
                                .room = rate_allows(rate, &survey.pace, change->now_ms, wanted),
                                .has_blocked = has(&survey, SPAN_BLOCKED),
                                .revived_are_running = survey.revived_are_running};
    if (!claim_ready(&claiming))
        next_ms = change->now_ms;
    g_clear_pointer(&claiming.others_keys, g_hash_table_unref);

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
