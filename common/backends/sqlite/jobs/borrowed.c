#include "backends/sqlite/jobs/borrowed.h"

#include "backends/sqlite/format/ids.h"
#include "backends/sqlite/jobs/append.h"
#include "backends/sqlite/jobs/groups.h"

/* It guards the set of connections that groups remember and that are not closed yet, and each
 * group's `last_transaction`. No other lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *open_handles;

void borrowed_begin(struct borrowed *borrowed, struct store *store, sqlite3 *handle) {
    db_borrow(&borrowed->db, handle, store->file.board.shared);
    borrowed->db.file = &store->file;
    borrowed->last_rowid = sqlite3_last_insert_rowid(handle);
    change_begin(&borrowed->change, &borrowed->db, store->base.settings->now_ms(), 0);
}

errand_status borrowed_end(struct borrowed *borrowed) {
    errand_status status = change_commit(&borrowed->change);
    sqlite3_set_last_insert_rowid(borrowed->db.handle, borrowed->last_rowid);
    db_close(&borrowed->db);
    return status;
}

static void note_closed(void *handle) {
    pthread_mutex_lock(&lock);
    g_hash_table_remove(open_handles, handle);
    pthread_mutex_unlock(&lock);
}

static void return_null(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    (void)arguments;
    sqlite3_result_null(context);
}

/* The application may close the connection before it closes the group. SQLite tells of that only by
 * destroying the connection's functions, so the connection is given one. */
static void remember(errand_group *group, sqlite3 *handle, int64_t tag) {
    pthread_mutex_lock(&lock);
    if (!open_handles)
        open_handles = g_hash_table_new(NULL, NULL);
    bool is_new = g_hash_table_add(open_handles, handle);
    group->last_transaction = (struct group_transaction){handle, pthread_self(), tag};
    pthread_mutex_unlock(&lock);
    if (is_new)
        sqlite3_create_function_v2(handle, "errand_connection", 0, SQLITE_UTF8, handle, return_null,
                                   NULL, NULL, note_closed);
}

/* Until the transaction commits, only its own connection sees this tag on the group's row. */
static void tag_group(struct change *change, errand_group *group) {
    int64_t tag = id_draw_tag(change->db);
    groups_ensure(change, group->id);
    db_run(change->db, "UPDATE errand_groups SET tag = ? WHERE id = ?", number(tag),
           number(group->id));
    if (!change->db->status)
        remember(group, change->db->handle, tag);
}

errand_status borrowed_put(struct store *store, const struct submission *submission) {
    const char *path = sqlite3_db_filename(submission->transaction, "main");
    if (g_strcmp0(path, store->file.path) != 0)
        return errand_fail(ERRAND_INVALID, "that connection is to %s, and errand's file is %s",
                           path && *path ? path : "no file", store->file.path);
    if (sqlite3_get_autocommit(submission->transaction))
        return errand_fail(ERRAND_INVALID, "that connection has no transaction open");

    struct borrowed borrowed;
    borrowed_begin(&borrowed, store, submission->transaction);
    struct appender *appender = appender_create(&borrowed.change);
    const errand_request *requests = submission->requests;
    appender_add(appender, requests, submission->count, submission->ids);
    appender_finish(appender);
    for (size_t i = 0; i < submission->count; i++)
        if (requests[i].group && (i == 0 || requests[i].group != requests[i - 1].group))
            tag_group(&borrowed.change, requests[i].group);
    return borrowed_end(&borrowed);
}

static bool sees_tag(struct db *db, const errand_group *group, int64_t tag) {
    return db_run(db, "SELECT tag = ? FROM errand_groups WHERE id = ?", number(tag),
                  number(group->id));
}

static bool is_committed(struct store *store, const errand_group *group, int64_t tag) {
    struct db *db;
    if (store_begin_read(store, &db))
        return false;
    bool committed = sees_tag(db, group, tag);
    store_end_read(store);
    return committed;
}

sqlite3 *borrowed_by_group(struct store *store, const errand_group *group) {
    pthread_mutex_lock(&lock);
    struct group_transaction last = group->last_transaction;
    bool is_open = last.handle && g_hash_table_contains(open_handles, last.handle);
    pthread_mutex_unlock(&lock);
    /* After its commit the connection may be another thread's, so that is ruled out first. */
    if (!is_open || !pthread_equal(last.thread, pthread_self()) ||
        is_committed(store, group, last.tag) ||
        sqlite3_txn_state(last.handle, "main") != SQLITE_TXN_WRITE)
        return NULL;
    struct db db;
    db_borrow(&db, last.handle, NULL);
    bool is_same_transaction = sees_tag(&db, group, last.tag);
    db_close(&db);
    return is_same_transaction ? last.handle : NULL;
}
