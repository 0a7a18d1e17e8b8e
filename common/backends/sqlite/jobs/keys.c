#include "backends/sqlite/jobs/keys.h"

#include <pthread.h>

static struct job_name stored_twin(struct keys *keys, const char *key) {
    sqlite3_stmt *row =
        db_query(keys->db,
                 "SELECT job, tag FROM errand_keys k LEFT JOIN errand_jobs ON id = job"
                 " WHERE queue = ? AND is_unique = 1 AND k.key = ?",
                 number(keys->queue), text(key));
    struct job_name twin = {0};
    if (db_step(keys->db, row))
        twin = (struct job_name){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    sqlite3_reset(row);
    return twin;
}

static struct job_name stored(struct keys *keys, enum link link, const char *key) {
    if (link == LINK_TWIN)
        return stored_twin(keys, key);
    return (struct job_name){
        .job = db_run(keys->db,
                      "SELECT job FROM errand_keys WHERE queue = ? AND is_unique = 0 AND key = ?",
                      number(keys->queue), text(key))};
}

struct job_name keys_meet(struct keys *keys, enum link link, const char *key, int64_t next) {
    GHashTable *latest = keys->latest[link];
    int64_t new_jobs = latest ? (intptr_t)g_hash_table_lookup(latest, key) : 0;
    if (new_jobs)
        return (struct job_name){.job = keys->first_new + new_jobs - 1};

    /* Known keys come in runs, as new ones do, so one statement mostly settles it. */
    struct job_name known = keys->was_known[link] ? stored(keys, link, key) : (struct job_name){0};
    if (known.job)
        return known;
    db_run(keys->db, "INSERT OR IGNORE INTO errand_keys VALUES (?, ?, ?, ?)", number(keys->queue),
           number(link == LINK_TWIN), text(key), number(next));
    keys->was_known[link] = sqlite3_changes(keys->db->handle) == 0;
    return keys->was_known[link] ? stored(keys, link, key) : known;
}

void keys_pass_on(struct keys *keys, enum link link, const char *key, int64_t next) {
    if (!keys->latest[link])
        keys->latest[link] = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(keys->latest[link], (void *)key,
                        (void *)(intptr_t)(next - keys->first_new + 1));
}

static char *unique_keys_statement;

static void build_unique_keys_statement(void) {
    GString *sql = g_string_new("INSERT OR IGNORE INTO errand_keys VALUES");
    for (int i = 0; i < KEYS_AT_ONCE; i++)
        g_string_append_printf(sql, "%s (?1, 1, ?%d, ?2 + %d)", i ? "," : "", 3 + i, i);
    unique_keys_statement = g_string_free(sql, false);
}

bool keys_store_unique(struct keys *keys, const errand_request *requests, int64_t next) {
    for (size_t i = 0; i < KEYS_AT_ONCE; i++)
        if (!requests[i].unique || requests[i].queue != requests[0].queue)
            return false;
    static pthread_once_t built = PTHREAD_ONCE_INIT;
    pthread_once(&built, build_unique_keys_statement);
    sqlite3_stmt *statement =
        db_query(keys->db, unique_keys_statement, number(keys->queue), number(next));
    for (int i = 0; statement && i < KEYS_AT_ONCE; i++)
        db_bind(statement, 3 + i, text(requests[i].unique));
    db_finish(keys->db, statement);
    return sqlite3_changes(keys->db->handle) == KEYS_AT_ONCE;
}

void keys_finish(struct keys *keys) {
    for (enum link link = 0; link < LINKS; link++) {
        if (!keys->latest[link])
            continue;
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, keys->latest[link]);
        for (void *key, *new_jobs; g_hash_table_iter_next(&iterator, &key, &new_jobs);)
            db_run(keys->db, "INSERT OR REPLACE INTO errand_keys VALUES (?, ?, ?, ?)",
                   number(keys->queue), number(link == LINK_TWIN), text(key),
                   number(keys->first_new + (intptr_t)new_jobs - 1));
        g_hash_table_unref(keys->latest[link]);
    }
}
