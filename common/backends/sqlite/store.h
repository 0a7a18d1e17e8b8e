/* What the files of the SQLite back end share. */
#pragma once

#include "backends/sqlite/file/file.h"
#include "backends/sqlite/jobs/spans.h"
#include "job/backend.h"

#include <pthread.h>

/* How long a submit or an operator's action waits for another program's write lock. */
enum { LOCK_WAIT_MS = 10000 };

/* A connection that any thread may use in turn, opened when it is first needed. */
struct shared_db {
    pthread_mutex_t lock;
    struct db db;
};

struct store {
    struct backend base;
    struct file file;
    struct shared_db durable; /* writes that are acknowledged to someone */
    struct shared_db casual;  /* writes that may be lost */
    struct shared_db reader;
    struct committer *committer;
    struct watchers *watchers;
    struct worker *worker; /* NULL unless subscribed */
};

/* Takes the connection and begins. Unless that fails, one of the calls below must follow. */
errand_status store_begin_write(struct store *store, struct shared_db *shared, int64_t give_up_ms,
                                struct change *change);
errand_status store_begin_read(struct store *store, struct db **db);
errand_status store_commit(struct shared_db *shared, struct change *change);
errand_status store_end_read(struct store *store);

/* put.c */
struct committer *committer_create(void);
void committer_destroy(struct committer *committer);
errand_status sqlite_put(struct backend *backend, const struct submission *submission);

/* ticks.c, groups.c */
errand_status sqlite_tick(struct backend *backend, struct tick *ticks, size_t count,
                          int64_t tick_ms);
errand_status sqlite_close_group(struct backend *backend, errand_group *group, bool follow_up);

/* watch.c */
struct watchers *watchers_create(struct store *store);
void watchers_destroy(struct watchers *watchers);
errand_status sqlite_watch(struct backend *backend, const char *handler, const errand_id *ids,
                           size_t count, errand_future *const *futures);

/* stats.c, find.c, control.c */
int64_t count_workers(struct store *store, struct db *db, const char *handler);
errand_status sqlite_stats(struct backend *backend, errand_handler_visitor visit, void *context);
errand_status sqlite_workers(struct backend *backend, errand_worker_visitor visit, void *context);
errand_status sqlite_find(struct backend *backend, const errand_filter *filter,
                          errand_job_visitor visit, void *context, errand_page *page);
errand_status sqlite_control(struct backend *backend, errand_action action,
                             const errand_filter *filter, int64_t *count);

/* cleanup.c: the same, and on a full disk it gives the space of deleted jobs back at once. */
errand_status sqlite_control_with_cleanup(struct backend *backend, errand_action action,
                                          const errand_filter *filter, int64_t *count);
