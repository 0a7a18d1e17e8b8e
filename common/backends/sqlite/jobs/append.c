#include "backends/sqlite/jobs/append.h"

#include "backends/sqlite/jobs/recipients.h"
#include "backends/sqlite/jobs/rows.h"
#include "job/backend.h"

#include <pthread.h>
#include <string.h>

enum { KEYS_AT_ONCE = 50 };

/* The end of one queue. */
struct tail {
    const char *name;
    int64_t queue;
    int64_t first_new, next;
    struct recipients *recipients;
    GHashTable *latest[2]; /* key or unique key -> job, not yet written */
};

struct appender {
    struct change *change;
    struct rows rows;
    GHashTable *tails;
    struct tail *last_used;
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

/* The job that had this key last, or 0. A key that is new is stored at once, for the next job. */
static int64_t meet_key(struct db *db, struct tail *tail, bool is_unique, const char *key) {
    GHashTable *latest = tail->latest[is_unique];
    int64_t new_jobs = latest ? (intptr_t)g_hash_table_lookup(latest, key) : 0;
    if (new_jobs)
        return tail->first_new + new_jobs - 1;
    db_run(db, "INSERT OR IGNORE INTO errand_keys VALUES (?, ?, ?, ?)", number(tail->queue),
           number(is_unique), text(key), number(tail->next));
    if (sqlite3_changes(db->handle) > 0)
        return 0;
    return db_run(db, "SELECT job FROM errand_keys WHERE queue = ? AND is_unique = ? AND key = ?",
                  number(tail->queue), number(is_unique), text(key));
}

/* Gives a known key to the next job. However often that happens, it is written once. */
static void pass_key_on(struct tail *tail, bool is_unique, const char *key) {
    if (!tail->latest[is_unique])
        tail->latest[is_unique] = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(tail->latest[is_unique], (void *)key,
                        (void *)(intptr_t)(tail->next - tail->first_new + 1));
}

static char *unique_keys_statement;

static void build_unique_keys_statement(void) {
    GString *sql = g_string_new("INSERT OR IGNORE INTO errand_keys VALUES");
    for (int i = 0; i < KEYS_AT_ONCE; i++)
        g_string_append_printf(sql, "%s (?1, 1, ?%d, ?2 + %d)", i ? "," : "", 3 + i, i);
    unique_keys_statement = g_string_free(sql, false);
}

/* Stores the unique keys of KEYS_AT_ONCE requests in one statement, each for the job that it will
 * have if all are new. Returns whether they are. */
static bool store_unique_keys(struct appender *appender, const errand_request *requests) {
    for (size_t i = 0; i < KEYS_AT_ONCE; i++)
        if (!requests[i].unique || requests[i].queue != requests[0].queue)
            return false;
    static pthread_once_t built = PTHREAD_ONCE_INIT;
    pthread_once(&built, build_unique_keys_statement);
    struct db *db = appender->change->db;
    struct tail *tail = tail_of(appender, requests->queue);
    sqlite3_stmt *statement =
        db_query(db, unique_keys_statement, number(tail->queue), number(tail->next));
    for (int i = 0; statement && i < KEYS_AT_ONCE; i++)
        db_bind(statement, 3 + i, text(requests[i].unique));
    db_finish(db, statement);
    return sqlite3_changes(db->handle) == KEYS_AT_ONCE;
}

static int64_t add(struct appender *appender, const errand_request *request, bool is_known_new) {
    struct change *change = appender->change;
    struct tail *tail = tail_of(appender, request->queue);
    int64_t twin =
        request->unique && !is_known_new ? meet_key(change->db, tail, true, request->unique) : 0;
    /* A job yet to come is only store_unique_keys()' guess at this one. */
    if (twin && twin < tail->next && recipients_need(tail->recipients, twin))
        return twin;
    if (twin)
        pass_key_on(tail, true, request->unique);
    int64_t previous = request->key ? meet_key(change->db, tail, false, request->key) : 0;
    if (previous)
        pass_key_on(tail, false, request->key);

    struct row row = {tail->next++, request_due_ms(request, change->now_ms), previous, request};
    rows_add(&appender->rows, row);

    struct span span = span_for_new(row.job, row.due_ms, request->priority,
                                    request->group ? request->group->id : 0, change->now_ms);
    recipients_give(tail->recipients, &span, previous);
    return row.job;
}

struct appender *appender_create(struct change *change) {
    struct appender *appender = g_new(struct appender, 1);
    appender->change = change;
    appender->tails = g_hash_table_new(g_str_hash, g_str_equal);
    appender->last_used = NULL;
    rows_init(&appender->rows, change->db, change->now_ms);
    return appender;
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
        if (i % KEYS_AT_ONCE == 0)
            are_new = count - i >= KEYS_AT_ONCE && store_unique_keys(appender, &requests[i]);
        const errand_request *request = order ? order->pdata[i] : &requests[i];
        id_format(&ids[request - requests], add(appender, request, are_new));
    }
}

static void flush_latest(struct db *db, struct tail *tail, bool is_unique) {
    if (!tail->latest[is_unique])
        return;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tail->latest[is_unique]);
    for (void *key, *new_jobs; g_hash_table_iter_next(&iterator, &key, &new_jobs);)
        db_run(db, "INSERT OR REPLACE INTO errand_keys VALUES (?, ?, ?, ?)", number(tail->queue),
               number(is_unique), text(key), number(tail->first_new + (intptr_t)new_jobs - 1));
    g_hash_table_unref(tail->latest[is_unique]);
}

void appender_finish(struct appender *appender) {
    rows_flush(&appender->rows);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, appender->tails);
    for (struct tail *tail; g_hash_table_iter_next(&iterator, NULL, (void **)&tail);) {
        recipients_finish(tail->recipients);
        flush_latest(appender->change->db, tail, false);
        flush_latest(appender->change->db, tail, true);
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
