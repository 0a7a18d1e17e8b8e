#include "backends/sqlite/jobs/recipients.h"

#include "backends/sqlite/jobs/groups.h"

static bool holds_up_its_key(enum span_state state) {
    return state >= SPAN_BLOCKED && state <= SPAN_RETRYING;
}

static void add_recipient(struct recipients *recipients, int64_t handler, bool had_held_up) {
    struct recipient recipient = {handler, had_held_up, .held_up = g_byte_array_new()};
    g_array_append_val(recipients->all, recipient);
}

struct recipients *recipients_create(struct change *change, int64_t queue, int64_t first_new) {
    struct recipients *recipients = g_new(struct recipients, 1);
    *recipients =
        (struct recipients){change, first_new, g_array_new(false, false, sizeof(struct recipient))};
    sqlite3_stmt *row =
        db_query(change->db,
                 "SELECT id, EXISTS (SELECT 1 FROM errand_counts"
                 "  WHERE handler = id AND state BETWEEN ? AND ? AND jobs > 0), name IS NULL"
                 " FROM errand_handlers WHERE queue = ? AND NOT forgotten ORDER BY id DESC",
                 number(SPAN_BLOCKED), number(SPAN_RETRYING), number(queue));
    /* A handler with no name holds the jobs until there is a real one, so that they are seen and
     * counted while they wait. It is older than any real one. */
    while (db_step(change->db, row))
        if (!sqlite3_column_int(row, 2) || recipients->all->len == 0)
            add_recipient(recipients, sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1));
    if (recipients->all->len == 0)
        add_recipient(recipients,
                      db_run(change->db,
                             "INSERT INTO errand_handlers (queue) VALUES (?) RETURNING id",
                             number(queue)),
                      false);
    return recipients;
}

static void flush(struct change *change, struct span *run) {
    if (!run->first)
        return;
    /* A lone ready job is left unchained, so that it can join the stored span before it. */
    run->chained &= run->state == SPAN_BLOCKED || span_length(run) > 1;
    if (run->group)
        groups_ensure(change, run->group);
    span_add(change, run);
    *run = (struct span){0};
}

static bool is_held_up(struct recipients *recipients, struct recipient *recipient, int64_t job) {
    if (job >= recipients->first_new) {
        int64_t index = job - recipients->first_new;
        return index < recipient->held_up->len && recipient->held_up->data[index];
    }
    struct span *seen = &recipient->seen;
    return recipient->had_held_up &&
           ((seen->first <= job && job <= seen->last) ||
            span_find(recipients->change->db, recipient->handler, job, seen)) &&
           holds_up_its_key(seen->state);
}

static void note_held_up(struct recipients *recipients, GByteArray *held_up, int64_t job) {
    while (held_up->len <= job - recipients->first_new)
        g_byte_array_append(held_up, &(guint8){held_up->len == job - recipients->first_new}, 1);
}

/* A job behind one that is held up is set aside now, so that no claim has to pass over it. */
static void give(struct recipients *recipients, struct recipient *recipient, const struct span *job,
                 int64_t previous) {
    struct span *run = &recipient->run;
    bool blocked =
        previous && job->state == SPAN_READY && is_held_up(recipients, recipient, previous);
    enum span_state state = blocked ? SPAN_BLOCKED : job->state;
    if (holds_up_its_key(state))
        note_held_up(recipients, recipient->held_up, job->first);

    bool same_key = previous == run->last;
    if (run->first && run->state == state && (same_key || !blocked) && run->due_ms == job->due_ms &&
        run->priority == job->priority && run->group == job->group) {
        run->chained &= same_key;
        run->last = job->last;
        return;
    }
    flush(recipients->change, run);
    *run = span_as(*job, state, blocked ? previous : job->rank);
    run->handler = recipient->handler;
    run->chained = true;
}

/* The job gets a span all the same, so that later twins find their way to the stand-in. */
static void pass_over(struct change *change, struct recipient *recipient, int64_t job) {
    flush(change, &recipient->run);
    span_add(change, &(struct span){recipient->handler, job, job, SPAN_DELETED, change->now_ms,
                                    .worker = -recipient->stand_in});
    recipient->stand_in = 0;
}

void recipients_give(struct recipients *recipients, const struct span *job, int64_t previous) {
    for (guint i = 0; i < recipients->all->len; i++) {
        struct recipient *recipient = &g_array_index(recipients->all, struct recipient, i);
        if (recipient->stand_in)
            pass_over(recipients->change, recipient, job->first);
        else
            give(recipients, recipient, job, previous);
    }
}

void recipients_flush(struct recipients *recipients) {
    for (guint i = 0; i < recipients->all->len; i++)
        flush(recipients->change, &g_array_index(recipients->all, struct recipient, i).run);
}

void recipients_finish(struct recipients *recipients) {
    for (guint i = 0; i < recipients->all->len; i++) {
        struct recipient *recipient = &g_array_index(recipients->all, struct recipient, i);
        flush(recipients->change, &recipient->run);
        g_byte_array_unref(recipient->held_up);
    }
    g_array_unref(recipients->all);
    g_free(recipients);
}
