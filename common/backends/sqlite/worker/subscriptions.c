/* The handlers that this worker runs, and what the database says of them. */
#include "backends/sqlite/worker/worker.h"

#include <string.h>

static struct subscription *find(const struct worker *worker,
                                 const struct handler_settings *settings) {
    for (size_t i = 0; i < worker->count; i++)
        if (worker->subscriptions[i].settings == settings)
            return &worker->subscriptions[i];
    return NULL;
}

struct subscription *subscription_of(const struct worker *worker, const errand_job *job) {
    return find(worker, job->handler);
}

struct subscription *subscriptions_create(const struct worker *worker,
                                          const struct handler_settings *const *handlers,
                                          size_t count) {
    struct subscription *subscriptions = g_new0(struct subscription, count);
    for (size_t i = 0; i < count; i++) {
        const struct subscription *staying = find(worker, handlers[i]);
        subscriptions[i].settings = handlers[i];
        subscriptions[i].holdings =
            staying ? g_hash_table_ref(staying->holdings)
                    : g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    }
    return subscriptions;
}

void subscriptions_destroy(struct subscription *subscriptions, size_t count) {
    for (size_t i = 0; i < count; i++)
        g_hash_table_unref(subscriptions[i].holdings);
    g_free(subscriptions);
}

void subscriptions_store(struct worker *worker, struct change *change, int64_t id) {
    struct db *db = change->db;
    g_autoptr(GString) names = g_string_new(",");
    for (size_t i = 0; i < worker->count; i++) {
        struct subscription *subscription = &worker->subscriptions[i];
        subscription->handler = handler_register(change, subscription->settings);
        subscription->health_version = 0;
        memset(subscription->shortcuts, 0, sizeof subscription->shortcuts);
        db_run(db, "UPDATE errand_handlers SET keep = ? WHERE id = ?",
               number(worker->store->base.settings->keep_ms), number(subscription->handler));
        g_string_append_printf(names, "%s,", subscription->settings->name);
    }
    db_run(db, "UPDATE errand_workers SET handlers = ? WHERE id = ?", text(names->str), number(id));
    /* The next exchange stores again what is still wrong. */
    db_run(db, "DELETE FROM errand_health WHERE worker = ?", number(id));
    change->has_work = true;
}

void subscription_store_health(struct worker *worker, const struct subscription *subscription,
                               const struct health *health) {
    if (health->version == subscription->health_version)
        return;
    db_run(&worker->db, "INSERT OR REPLACE INTO errand_health VALUES (?, ?, ?, nullif(?, ''), ?)",
           number(subscription->handler), number(worker->id), text(health->down),
           text(health->long_job.text), number(health->long_job_started_ms));
}
