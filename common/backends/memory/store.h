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

/* What is known of one handler's copy of a job. It is the job's `origin`. */
struct record {
    errand_job *job;
    struct shelf *shelf;
    GList in_shelf, in_archive;
    struct archive *archive; /* NULL until it has finished */
    errand_state outcome;    /* ERRAND_STATE_ANY until then */
    bool claimed, awaited;
    int64_t created_ms, due_ms;
    char *error; /* of the attempt before */
    GSList *watchers;
};

/* One handler's jobs. */
struct shelf {
    const struct handler_settings *handler;
    GQueue records; /* by id */
    GHashTable *by_number;
    struct lines lines;
    struct pace pace;
    int64_t unfinished;
    int64_t ended[ERRAND_STATE_CANCELLED + 1]; /* by outcome */
};

struct memory {
    struct backend base;
    pthread_mutex_t
        lock; /* guards all below; not held while a job is admitted or a future resolves */
    struct shelf *shelves;
    size_t shelf_count;
    int64_t started_ms;
    _Atomic int64_t last_number;
    struct archive recent;
    struct archive awaited; /* jobs whose submitter has yet to watch them */
};

/* These need the lock. */
struct record *record_create(struct shelf *shelf, errand_job *job);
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
