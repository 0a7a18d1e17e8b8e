/* Group commit. Whoever finds no commit under way leads one for everybody who is waiting. */
#include "backends/sqlite/jobs/borrowed.h"
#include "backends/sqlite/jobs/closer.h"
#include "backends/sqlite/jobs/portion.h"
#include "backends/sqlite/jobs/stint.h"
#include "job/clock.h"

/* A commit waits this long for the write lock. Then each of its submits decides whether to try
 * again, so that none fails early for having joined one that had waited longer. */
enum { TURN_WAIT_MS = 250 };

/* After this long, a commit leaves what it may for the next. */
enum { COMMIT_LONG_MS = 150 };

struct waiter {
    struct waiter *next;
    const struct submission *submission;
    size_t stored; /* of its jobs, if this commit succeeds */
    _Atomic enum { WAITING, LEADING, ANSWERED } turn;
    errand_status status;
    char *error;
    bool locked_out;
};

/* Everybody in one commit sleeps on one bell, so a single call wakes them all. */
struct committer {
    pthread_mutex_t lock; /* guards the next four */
    struct waiter *first, **end;
    unsigned commits;
    bool has_leader;
    struct bell lead;        /* for the first in line */
    struct bell answered[2]; /* the commit under way, and the one that is gathering */
    atomic_size_t asleep;    /* of those who have their answer */
    struct closer *closer;
};

struct committer *committer_create(void) {
    struct committer *committer = g_new(struct committer, 1);
    *committer = (struct committer){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                                    .end = &committer->first,
                                    .closer = closer_create()};
    return committer;
}

void committer_destroy(struct committer *committer) {
    closer_destroy(committer->closer);
    pthread_mutex_destroy(&committer->lock);
    g_free(committer);
}

static void append_all(struct change *change, struct waiter *waiters) {
    struct appender *appender = appender_create(change);
    int64_t until_ms = clock_steady_ms() + COMMIT_LONG_MS;
    for (struct waiter *waiter = waiters; waiter; waiter = waiter->next)
        waiter->stored = portion_add(appender, waiter->submission, waiter->stored, until_ms);
    appender_finish(appender);
}

/* Whoever comes after this is in the next commit. */
static void start_new_line(struct committer *committer) {
    pthread_mutex_lock(&committer->lock);
    committer->first = NULL;
    committer->end = &committer->first;
    committer->commits++;
    pthread_mutex_unlock(&committer->lock);
}

/* The next commit starts once everybody from the last is awake. By then most of them are back with
 * more, and one sync serves them all. */
static void leave(struct committer *committer) {
    if (--committer->asleep > 0)
        return;
    pthread_mutex_lock(&committer->lock);
    struct waiter *next = committer->first;
    committer->has_leader = next != NULL;
    pthread_mutex_unlock(&committer->lock);
    if (next) {
        next->turn = LEADING;
        bell_ring(&committer->lead);
    }
}

/* The leader is the first in line. */
static void lead(struct store *store, struct waiter *leader, struct bell *answered) {
    struct change change;
    int64_t give_up_ms = clock_steady_ms() + TURN_WAIT_MS;
    errand_status status = store_begin_write(store, &store->durable, give_up_ms, &change);
    bool locked_out = !status && !change.db->writing && clock_steady_ms() >= give_up_ms;
    start_new_line(store->committer);
    if (!status) {
        change.db->is_submit = true;
        append_all(&change, leader);
        status = store_commit(&store->durable, &change);
        locked_out |= status && change.db->was_replaced;
    }
    size_t count = 0;
    for (const struct waiter *waiter = leader; waiter; waiter = waiter->next)
        count++;
    store->committer->asleep = count;
    for (struct waiter *waiter = leader, *next; waiter; waiter = next) {
        next = waiter->next;
        waiter->status = status;
        waiter->locked_out = locked_out;
        waiter->error = status ? g_strdup(errand_last_error()) : NULL;
        waiter->turn = ANSWERED;
    }
    bell_ring(answered);
}

static errand_status join_commit(struct store *store, struct waiter *me) {
    struct committer *committer = store->committer;
    pthread_mutex_lock(&committer->lock);
    struct bell *answered = &committer->answered[committer->commits % 2];
    struct bell *bell = committer->first ? answered : &committer->lead;
    *committer->end = me;
    committer->end = &me->next;
    me->turn = committer->has_leader ? WAITING : LEADING;
    committer->has_leader = true;
    pthread_mutex_unlock(&committer->lock);

    for (uint32_t seen; seen = bell->rings, me->turn == WAITING;)
        bell_wait(bell, seen, LOCK_WAIT_MS * 1000L);
    if (me->turn == LEADING)
        lead(store, me, answered);
    leave(committer);
    if (me->status)
        errand_fail(me->status, "%s", me->error);
    g_free(me->error);
    return me->status;
}

/* `*stored` says how many jobs were, even on failure. */
static errand_status put_and_commit(struct store *store, const struct submission *submission,
                                    size_t *stored) {
    int64_t give_up_ms = clock_steady_ms() + LOCK_WAIT_MS;
    struct stint stint = {0};
    for (;;) {
        struct waiter me = {.submission = submission, .stored = *stored};
        errand_status status = join_commit(store, &me);
        if (status && (!me.locked_out || clock_steady_ms() >= give_up_ms))
            return status;
        if (status)
            continue;
        if ((*stored = me.stored) == submission->count)
            return ERRAND_OK;
        stint_give_way(&stint, store);
        give_up_ms = clock_steady_ms() + LOCK_WAIT_MS;
    }
}

errand_status sqlite_put(struct backend *backend, const struct submission *submission) {
    struct store *store = (struct store *)backend;
    size_t stored = 0;
    errand_status status = submission->transaction ? borrowed_put(store, submission)
                                                   : put_and_commit(store, submission, &stored);
    for (size_t i = stored; status && i < submission->count; i++) {
        submission->ids[i] = (errand_id){0};
        if (submission->requests[i].absorbed)
            *submission->requests[i].absorbed = false;
    }
    return status;
}

errand_status sqlite_close_group(struct backend *backend, errand_group *group, bool follow_up) {
    struct store *store = (struct store *)backend;
    return closer_close(store->committer->closer, store, group, follow_up);
}
