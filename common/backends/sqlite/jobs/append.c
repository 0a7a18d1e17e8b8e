#include "backends/sqlite/jobs/append.h"

#include "backends/sqlite/jobs/keys.h"
#include "backends/sqlite/jobs/rows.h"
#include "backends/sqlite/jobs/twins.h"
#include "job/backend.h"

#include <string.h>

/* The end of one queue. */
struct tail {
    const char *name;
    int64_t queue;
    int64_t first_new, next;
    struct recipients *recipients;
    struct keys keys;
    int64_t latest_due_ms, lowest_priority, sole_group; /* of the new jobs */
};

struct appender {
    struct change *change;
    struct rows rows;
    GHashTable *tails;
    struct tail *last_used;
    struct id_writer ids;
    bool takes_ticks;
};

int64_t queue_ensure(struct db *db, const char *name) {
    int64_t queue = db_run(db, "SELECT id FROM errand_queues WHERE name = ?", text(name));
    if (!queue)
        queue = db_run(db, "INSERT INTO errand_queues (name) VALUES (?) RETURNING id", text(name));
    if (queue >= QUEUES_MAX)
        db_fail(db, ERRAND_TOO_LARGE, "one database has room for %d queues", QUEUES_MAX - 1);
    return queue;
}

static struct tail *tail_create(struct change *change, const char *name) {
    struct db *db = change->db;
    struct tail *tail = g_new0(struct tail, 1);
    tail->name = name;
    tail->queue = queue_ensure(db, name);
    tail->first_new = tail->next =
        db_run(db,
               "SELECT 1 + max(last_pruned, ?2, ifnull((SELECT id FROM errand_jobs"
               " WHERE id < ?3 ORDER BY id DESC LIMIT 1), 0)) FROM errand_queues WHERE id = ?1",
               number(tail->queue), number(queue_start(tail->queue)),
               number(queue_start(tail->queue + 1)));
    tail->keys = (struct keys){db, tail->queue, .first_new = tail->first_new};
    tail->recipients = recipients_create(change, tail->queue, tail->first_new);
    return tail;
}

static struct tail *tail_of(struct appender *appender, const char *name) {
    if (appender->last_used && strcmp(appender->last_used->name, name) == 0)
        return appender->last_used;
    struct tail *tail = g_hash_table_lookup(appender->tails, name);
    if (!tail) {
        tail = tail_create(appender->change, name);
        g_hash_table_insert(appender->tails, (void *)name, tail);
    }
    return appender->last_used = tail;
}

static void note_new(struct tail *tail, const struct span *job) {
    bool is_first = job->first == tail->first_new;
    tail->latest_due_ms = MAX(tail->latest_due_ms, job->due_ms);
    tail->lowest_priority = is_first ? job->priority : MIN(tail->lowest_priority, job->priority);
    tail->sole_group = is_first || job->group == tail->sole_group ? job->group : 0;
}

/* Whether any job of this transaction could absorb the request just as it is. */
static bool asks_nothing_more(const struct tail *tail, const errand_request *request,
                              int64_t now_ms) {
    return request_due_ms(request, now_ms) >= tail->latest_due_ms &&
           request->priority <= tail->lowest_priority &&
           (!request->group || request->group->id == tail->sole_group);
}

static bool absorbs(struct appender *appender, struct tail *tail, int64_t twin,
                    const errand_request *request) {
    if (twin >= tail->first_new) {
        if (asks_nothing_more(tail, request, appender->change->now_ms))
            return true;
        rows_flush(&appender->rows);
        recipients_flush(tail->recipients);
    }
    return twin_absorbs(tail->recipients, twin, request, appender->takes_ticks);
}

/* Returns whether a twin absorbed it. */
static bool add(struct appender *appender, const errand_request *request, bool is_known_new,
                errand_id *id) {
    struct change *change = appender->change;
    struct tail *tail = tail_of(appender, request->queue);
    struct row row = {tail->next, request_due_ms(request, change->now_ms), .request = request};
    if (request->unique && !is_known_new) {
        struct job_name twin = keys_meet(&tail->keys, LINK_TWIN, request->unique, row.job);
        /* A job yet to come is only the guess that keys_store_unique() made at this one. */
        row.twin = twin.job < row.job ? twin.job : 0;
        if (row.twin && absorbs(appender, tail, row.twin, request)) {
            twin.tag = twin.job >= tail->first_new ? appender->rows.tag : twin.tag;
            id_format(id, twin);
            return true;
        }
        if (twin.job)
            keys_pass_on(&tail->keys, LINK_TWIN, request->unique, row.job);
    }
    if (request->key &&
        (row.previous = keys_meet(&tail->keys, LINK_KEY, request->key, row.job).job))
        keys_pass_on(&tail->keys, LINK_KEY, request->key, row.job);
    tail->next++;
    rows_add(&appender->rows, row);

    struct span span = span_for_new(row.job, row.due_ms, request->priority,
                                    request->group ? request->group->id : 0, change->now_ms);
    note_new(tail, &span);
    recipients_give(tail->recipients, &span, row.previous);
    id_write(&appender->ids, id, (struct job_name){row.job, appender->rows.tag});
    return false;
}

struct appender *appender_create(struct change *change) {
    struct appender *appender = g_new(struct appender, 1);
    appender->change = change;
    appender->tails = g_hash_table_new(g_str_hash, g_str_equal);
    appender->last_used = NULL;
    appender->ids = (struct id_writer){0};
    appender->takes_ticks = false;
    rows_init(&appender->rows, change->db, change->now_ms);
    return appender;
}

void appender_take_ticks(struct appender *appender) {
    appender->takes_ticks = true;
}

static bool may_regroup(const errand_request *requests, size_t count) {
    bool mixed = false;
    for (size_t i = 0; i < count; i++) {
        if (requests[i].key || requests[i].unique)
            return false;
        mixed |= requests[i].priority != requests[0].priority;
    }
    return mixed;
}

static int by_priority(const void *left, const void *right) {
    const errand_request *a = *(errand_request *const *)left, *b = *(errand_request *const *)right;
    return (a->priority < b->priority) - (a->priority > b->priority);
}

void appender_add(struct appender *appender, const errand_request *requests, size_t count,
                  errand_id *ids) {
    /* Numbering jobs by priority makes a span of each. The sort is stable, so none overtakes. */
    g_autoptr(GPtrArray) order = may_regroup(requests, count) ? g_ptr_array_sized_new(count) : NULL;
    for (size_t i = 0; order && i < count; i++)
        g_ptr_array_add(order, (void *)&requests[i]);
    if (order)
        g_ptr_array_sort(order, by_priority);
    bool are_new = false;
    for (size_t i = 0; i < count && !appender->change->db->status; i++) {
        const errand_request *request = order ? order->pdata[i] : &requests[i];
        if (i % KEYS_AT_ONCE == 0) {
            struct tail *tail = tail_of(appender, request->queue);
            are_new =
                count - i >= KEYS_AT_ONCE && keys_store_unique(&tail->keys, request, tail->next);
        }
        bool absorbed = add(appender, request, are_new, &ids[request - requests]);
        if (request->absorbed)
            *request->absorbed = absorbed;
    }
}

void appender_finish(struct appender *appender) {
    rows_flush(&appender->rows);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, appender->tails);
    for (struct tail *tail; g_hash_table_iter_next(&iterator, NULL, (void **)&tail);) {
        recipients_finish(tail->recipients);
        keys_finish(&tail->keys);
        g_free(tail);
    }
    g_hash_table_unref(appender->tails);
    g_free(appender);
}

void append_one(struct change *change, const errand_request *request) {
    errand_id id;
    struct appender *appender = appender_create(change);
    appender_add(appender, request, 1, &id);
    appender_finish(appender);
}
