#include "backends/sqlite/jobs/closer.h"

#include "backends/sqlite/jobs/borrowed.h"
#include "backends/sqlite/jobs/groups.h"
#include "job/alarm.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

enum { RETRY_MS = 200, RETRY_WAIT_MS = 100, IDLE_MS = 60000 };

struct closing {
    const errand_group *group;
    /* If the row is gone at a later try, then the follow-up has been submitted, though the sync
     * failed; or else the group's jobs were rolled back. */
    bool had_row;
    bool is_done;
};

struct closer {
    pthread_mutex_t lock; /* guards the next four, and is taken before a connection */
    GArray *failed;       /* of struct closing */
    struct store *store;
    pthread_t thread;
    bool has_thread;
    atomic_bool stopping;
    struct alarm alarm;
};

static void write_close(struct change *change, struct closing *closing, bool follow_up) {
    const errand_group *group = closing->group;
    bool has_row =
        db_run(change->db, "SELECT 1 FROM errand_groups WHERE id = ?", number(group->id));
    if (has_row || !closing->had_row)
        groups_close(change, group->id, follow_up ? group->then_queue : NULL);
    closing->had_row |= has_row;
}

static errand_status close_and_commit(struct store *store, struct closing *closing, bool follow_up,
                                      int64_t wait_ms) {
    struct change change;
    errand_status status =
        store_begin_write(store, &store->durable, clock_steady_ms() + wait_ms, &change);
    if (status)
        return status;
    write_close(&change, closing, follow_up);
    return store_commit(&store->durable, &change);
}

/* Returns the first that still fails, or NULL. */
static struct closing *retry_all(struct closer *closer, int64_t wait_ms) {
    for (guint i = 0; i < closer->failed->len; i++) {
        struct closing *closing = &g_array_index(closer->failed, struct closing, i);
        if (!closing->is_done && close_and_commit(closer->store, closing, true, wait_ms))
            return closing;
        closing->is_done = true;
    }
    return NULL;
}

static void *keep_trying(void *argument) {
    struct closer *closer = argument;
    while (!closer->stopping) {
        pthread_mutex_lock(&closer->lock);
        bool fails = retry_all(closer, RETRY_WAIT_MS) != NULL;
        pthread_mutex_unlock(&closer->lock);
        alarm_sleep(&closer->alarm, clock_steady_ms() + (fails ? RETRY_MS : IDLE_MS));
    }
    return NULL;
}

static void keep(struct closer *closer, struct store *store, struct closing closing) {
    pthread_mutex_lock(&closer->lock);
    closer->store = store;
    g_array_append_val(closer->failed, closing);
    if (!closer->has_thread)
        closer->has_thread = !thread_create(&closer->thread, "errand-groups", keep_trying, closer);
    pthread_mutex_unlock(&closer->lock);
    alarm_ring(&closer->alarm);
}

static struct closing take_back(struct closer *closer, const errand_group *group) {
    struct closing closing = {.group = group};
    pthread_mutex_lock(&closer->lock);
    for (guint i = 0; i < closer->failed->len; i++) {
        if (g_array_index(closer->failed, struct closing, i).group == group) {
            closing = g_array_index(closer->failed, struct closing, i);
            g_array_remove_index(closer->failed, i);
            break;
        }
    }
    pthread_mutex_unlock(&closer->lock);
    return closing;
}

static errand_status close_now(struct store *store, struct closing *closing, bool follow_up) {
    sqlite3 *transaction = borrowed_by_group(store, closing->group);
    if (!transaction)
        return close_and_commit(store, closing, follow_up, LOCK_WAIT_MS);
    struct borrowed borrowed;
    borrowed_begin(&borrowed, store, transaction);
    closing->had_row = true;
    write_close(&borrowed.change, closing, follow_up);
    return borrowed_end(&borrowed);
}

errand_status closer_close(struct closer *closer, struct store *store, const errand_group *group,
                           bool follow_up) {
    struct closing closing = take_back(closer, group);
    if (closing.is_done && follow_up)
        return ERRAND_OK;
    errand_status status = close_now(store, &closing, follow_up);
    if (status && follow_up)
        keep(closer, store, closing);
    return status;
}

struct closer *closer_create(void) {
    struct closer *closer = g_new(struct closer, 1);
    *closer = (struct closer){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .failed = g_array_new(false, false, sizeof(struct closing))};
    alarm_init(&closer->alarm);
    return closer;
}

void closer_destroy(struct closer *closer) {
    closer->stopping = true;
    alarm_ring(&closer->alarm);
    if (closer->has_thread)
        pthread_join(closer->thread, NULL);
    const struct closing *lost = retry_all(closer, LOCK_WAIT_MS);
    if (lost)
        report(closer->store->base.settings, ERRAND_LEVEL_ERROR, "store",
               "a group could not be closed, so queue %s will get no follow-up: %s",
               lost->group->then_queue, errand_last_error());
    for (guint i = 0; i < closer->failed->len; i++)
        g_free((void *)g_array_index(closer->failed, struct closing, i).group);
    g_array_unref(closer->failed);
    alarm_finish(&closer->alarm);
    pthread_mutex_destroy(&closer->lock);
    g_free(closer);
}
