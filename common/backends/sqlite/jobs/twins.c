#include "backends/sqlite/jobs/twins.h"

#include "backends/sqlite/jobs/chains.h"
#include "backends/sqlite/jobs/groups.h"
#include "job/group.h"
#include "job/job.h"

#include <string.h>

/* The stand-in of a tick that no later job will look for. No job has this number. */
enum { NO_LONGER_NEEDED = 1 };

static struct span only(struct span span, int64_t job) {
    span.first = span.last = job;
    return span;
}

/* One job's state at a handler; deleted if the handler does not have it. */
static struct span look_at(struct change *change, struct recipient *recipient, int64_t job) {
    struct span *seen = &recipient->twin_seen;
    if ((job < seen->first || job > seen->last) &&
        !span_find(change->db, recipient->handler, job, seen))
        *seen = only((struct span){.state = SPAN_DELETED}, job);
    return only(*seen, job);
}

static void rewrite(struct change *change, struct recipient *recipient, struct span job) {
    struct span stored;
    if (span_find(change->db, job.handler, job.first, &stored))
        span_set(change, &stored, job);
    recipient->twin_seen = (struct span){0};
}

/* The handler's own latest job with the unique key. */
static struct span own_twin(struct change *change, struct recipient *recipient, int64_t twin) {
    struct span span = look_at(change, recipient, twin);
    return span_stand_in(&span) ? look_at(change, recipient, span_stand_in(&span)) : span;
}

static bool is_waiting(const struct span *span) {
    return span->state < SPAN_RUNNING;
}

static struct span as_urgent_as(struct span job, const errand_request *request, int64_t now_ms) {
    job.priority = MAX(job.priority, request->priority);
    bool has_time = job.state == SPAN_DELAYED || job.state == SPAN_RETRYING;
    int64_t due_ms = MAX(request_due_ms(request, now_ms), now_ms);
    if (has_time && due_ms < job.rank)
        job.due_ms = job.rank = due_ms;
    if (job.state <= SPAN_SUSPECT)
        job.rank = -job.priority;
    return has_time && job.rank <= now_ms ? span_as_ready(job) : job;
}

/* Returns whether that changed the job. With `renews`, it gets back all its attempts but one, or a
 * stream of submits would use them up during an outage and the last submit would get none. */
static bool hasten(struct change *change, struct recipient *recipient, struct span job,
                   const errand_request *request, bool renews) {
    struct span hastened = as_urgent_as(job, request, change->now_ms);
    if (renews)
        hastened.attempts = MIN(job.attempts, 1);
    if (memcmp(&hastened, &job, sizeof job) == 0)
        return false;
    rewrite(change, recipient, hastened);
    return true;
}

/* The submit will wait for this job too, so it must not sit out a delay or a back-off either. */
static void hasten_unfinished(struct change *change, struct recipient *recipient, int64_t twin,
                              const errand_request *request) {
    struct chain_search search = {change->db, recipient->handler, .until_ms = change->until_ms};
    int64_t job = chain_find_unfinished(&search, LINK_TWIN, twin);
    if (job > 0 && is_waiting(&search.span))
        hasten(change, recipient, only(search.span, job), request, false);
}

struct meeting {
    struct change *change;
    const errand_request *request;
    int64_t twin;
    bool is_tick, absorbs_everywhere;
};

/* Returns whether the handler's twin had to change. */
static bool meet(const struct meeting *meeting, struct recipient *recipient) {
    struct change *change = meeting->change;
    const errand_request *request = meeting->request;
    struct span own = own_twin(change, recipient, meeting->twin);
    if (!is_waiting(&own)) {
        if (own.state >= SPAN_CANCELLED)
            hasten_unfinished(change, recipient, meeting->twin, request);
        return false;
    }
    if (meeting->absorbs_everywhere && request->group)
        groups_await(change, request->group->id, &own);
    if (!meeting->absorbs_everywhere && meeting->is_tick)
        recipient->stand_in = own.first;
    if (recipient->stand_in && own.first != meeting->twin) {
        struct span passed_over = look_at(change, recipient, meeting->twin);
        passed_over.worker = -NO_LONGER_NEEDED;
        rewrite(change, recipient, passed_over);
    }
    /* An older twin may stand before it, though no claim has found that out yet. */
    if (recipient->had_held_up || request->priority > own.priority)
        hasten_unfinished(
            change, recipient,
            db_run(change->db, "SELECT twin FROM errand_jobs WHERE id = ?", number(own.first)),
            request);
    return hasten(change, recipient, own, request,
                  meeting->absorbs_everywhere && !meeting->is_tick);
}

bool twin_absorbs(struct recipients *recipients, int64_t twin, const errand_request *request,
                  bool is_tick) {
    struct change *change = recipients->change;
    struct recipient *first = (struct recipient *)recipients->all->data;
    struct recipient *end = first + recipients->all->len;
    struct meeting meeting = {change, request, twin, is_tick, .absorbs_everywhere = true};
    for (struct recipient *recipient = first; recipient < end; recipient++) {
        struct span own = own_twin(change, recipient, twin);
        meeting.absorbs_everywhere &= is_waiting(&own);
    }
    bool changed = false;
    for (struct recipient *recipient = first; recipient < end; recipient++)
        changed |= meet(&meeting, recipient);

    /* For a handler that starts later. */
    if (changed && meeting.absorbs_everywhere)
        db_run(change->db,
               "UPDATE errand_jobs SET due = min(due, ?), priority = max(ifnull(priority, 0), ?)"
               " WHERE id = ?",
               number(MAX(request_due_ms(request, change->now_ms), change->now_ms)),
               number(request->priority), number(twin));
    return meeting.absorbs_everywhere;
}
