/* Stores verdicts. */
#include "backends/sqlite/worker/worker.h"

struct entry {
    const struct handler_settings *handler;
    int64_t position;
    const errand_job *job;
};

static int by_handler_and_position(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    if (a->handler != b->handler)
        return (uintptr_t)a->handler < (uintptr_t)b->handler ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Only the jobs of the current claim token; the rest were given to another worker. */
static GArray *in_order(const struct job_list *jobs, int64_t token) {
    GArray *entries = g_array_sized_new(false, false, sizeof(struct entry), jobs->count);
    g_array_set_size(entries, jobs->count);
    struct entry *first = (struct entry *)entries->data, *end = first;
    bool sorted = true;
    for (const errand_job *job = jobs->first; job; job = job->next) {
        if (sqlite_job(job)->worker != token)
            continue;
        *end = (struct entry){job->handler, sqlite_job(job)->number, job};
        sorted = sorted && (end == first || by_handler_and_position(end - 1, end) < 0);
        end++;
    }
    g_array_set_size(entries, end - first);
    if (!sorted)
        g_array_sort(entries, by_handler_and_position);
    return entries;
}

static struct span after_verdict(struct span span, const errand_job *job, int64_t now_ms) {
    const struct verdict *verdict = &job->attempt.verdict;
    span.first = span.last = sqlite_job(job)->number;
    span.attempts = verdict->attempts;
    if (verdict->kind != VERDICT_RELEASE)
        span.suspicions = span.crashes = 0;
    if (verdict->kind == VERDICT_DONE) {
        span.worker = span.rank;
        span.started_ms = job->attempt.started_ms;
        return span_as(span, SPAN_DONE, job->attempt.finished_ms);
    }
    if (verdict->kind == VERDICT_CANCELLED || span.state == SPAN_CANCELLING)
        return span_as(span, SPAN_CANCELLED, now_ms);
    if (verdict->kind == VERDICT_DEAD)
        return span_as(span, SPAN_DEAD, job->attempt.finished_ms);
    if (verdict->kind == VERDICT_RELEASE)
        return span_as_ready(span);
    span.due_ms = verdict->due_ms;
    return span_as(span, SPAN_RETRYING, verdict->due_ms);
}

static void store_output(struct worker *worker, const struct span *span, const errand_job *job) {
    if (job->attempt.verdict.kind == VERDICT_RELEASE || !job_has_output(job))
        return;
    /* A result that was too large to keep is a row with NULL. */
    if (job->attempt.verdict.kind == VERDICT_DONE)
        db_run(&worker->db, "INSERT OR REPLACE INTO errand_results VALUES (?, ?, ?)",
               number(span->handler), number(sqlite_job(job)->number),
               job->attempt.result_is_dropped
                   ? text(NULL)
                   : blob(job->attempt.output, job->attempt.output_size));
    else if (job->attempt.verdict.attempts > job->attempts_spent)
        failure_store(worker, span, job);
}

static bool is_plain_success(const errand_job *job) {
    return job->attempt.verdict.kind == VERDICT_DONE && !job_has_output(job);
}

/* The last of the entries from `entry` on that ended just as it did, within one span. */
static const struct entry *last_alike(const struct entry *entry, const struct entry *end,
                                      int64_t last) {
    const errand_job *job = entry->job;
    for (const struct entry *next = entry + 1; is_plain_success(job) && next < end; entry = next++)
        if (next->handler != entry->handler || next->position != entry->position + 1 ||
            next->position > last || !is_plain_success(next->job) ||
            next->job->attempt.started_ms != job->attempt.started_ms ||
            next->job->attempt.finished_ms != job->attempt.finished_ms)
            break;
    return entry;
}

/* Settles the entries that lie in the span of the first, and returns the one after them. */
static const struct entry *settle_span(struct worker *worker, struct change *change,
                                       const struct entry *first, const struct entry *end) {
    int64_t handler = subscription_of(worker, first->job)->handler;
    struct span span;
    if (!span_find(change->db, handler, first->position, &span) || !state_is_claimed(span.state) ||
        span.rank != sqlite_job(first->job)->worker)
        return first + 1;

    struct edit edit;
    edit_begin(&edit, change, &span);
    const struct entry *entry = first;
    for (; entry < end && entry->handler == first->handler && entry->position <= span.last;
         entry++) {
        struct span part = after_verdict(span, entry->job, change->now_ms);
        store_output(worker, &span, entry->job);
        entry = last_alike(entry, end, span.last);
        part.last = entry->position;
        edit_set(&edit, part);
    }
    edit_end(&edit);
    return entry;
}

void settle(struct worker *worker, struct change *change, const struct job_list *jobs) {
    if (jobs->count == 0)
        return;
    g_autoptr(GArray) entries = in_order(jobs, worker->id);
    const struct entry *entry = (const struct entry *)entries->data;
    for (const struct entry *end = entry + entries->len; entry < end && !change->db->status;)
        entry = settle_span(worker, change, entry, end);
}
