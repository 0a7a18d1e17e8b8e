/* What the files of the memory back end share. */
#pragma once

#include "backends/memory/lines.h"
#include "job/outcomes.h"
#include "job/rate.h"

#include <pthread.h>

/* The most recently finished jobs, kept so that their outcomes can be looked up. */
struct archive {
    GQueue records;
    size_t bytes;
    size_t max_jobs, max_bytes;
};

/* One handler's jobs. */
struct shelf {
    const struct handler_settings *handler;
    GQueue records; /* by id */
    GHashTable *by_number;
    struct lines lines;
    struct pace pace;
    struct health health;
    int64_t unfinished;
    int64_t ended[ERRAND_STATE_CANCELLED + 1]; /* by outcome */
};

struct memory {
    struct backend base;
    pthread_mutex_t
        lock; /* guards all below; not held while a job is admitted or a future resolves */
    struct shelf **shelves;
    size_t shelf_count;
    int64_t started_ms;
    char id_prefix[16]; /* this and the next need no lock */
    _Atomic int64_t last_number;
    struct archive recent;
    struct archive awaited; /* jobs whose submitter has yet to watch them */
};

/* These need the lock. */
void record_shelve(struct shelf *shelf, struct record *record);
void record_destroy(struct record *record);
struct record *record_find(const struct shelf *shelf, const errand_id *id);
void record_end(struct memory *memory, struct record *record, errand_state outcome,
                GArray *outcomes);
void record_watch(struct record *record, errand_future *future, GArray *outcomes);
/* May destroy other finished records. */
void record_stop_awaiting(struct memory *memory, struct record *record);

errand_status memory_stats(struct backend *backend, errand_handler_visitor visit, void *context);
errand_status memory_workers(struct backend *backend, errand_worker_visitor visit, void *context);
errand_status memory_find(struct backend *backend, const errand_filter *filter,
                          errand_job_visitor visit, void *context, errand_page *page);
