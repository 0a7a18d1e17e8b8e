/* The back end's parts. They connect to the cluster only when first used, so that a process with
 * an outbox can open while it is down. */
#pragma once

#include "backends/kafka/registry.h"
#include "job/backend.h"

struct kafka {
    struct backend backend;
    const struct settings *settings;
    char *worker_name;
    char *claimant; /* of ticks; unlike the name, it is unique */

    struct cluster *cluster;
    struct sender *sender;
    struct registry *registry;
    struct outlets *outlets;
    struct results *results;
    struct graveyard *graveyard;

    /* Of a worker. */
    pthread_mutex_t consumers_lock; /* for replacing the next, and for the trimmer to take it */
    GPtrArray *consumers;           /* one for each handler, in their order */
    GPtrArray *former_consumers;
    struct trimmer *trimmer;
    int64_t next_empty_check_ms; /* steady clock; the engine's thread only */
};

static inline struct kafka *kafka_of(struct backend *backend) {
    return (struct kafka *)backend;
}

static inline void kafka_wake_engine(const struct kafka *kafka) {
    kafka->backend.host.wake(kafka->backend.host.context);
}

/* Operations that have a file to themselves. */
errand_status kafka_stats(struct backend *backend, errand_handler_visitor visit, void *context);
errand_status kafka_workers(struct backend *backend, errand_worker_visitor visit, void *context);
errand_status kafka_find(struct backend *backend, const errand_filter *filter,
                         errand_job_visitor visit, void *context, errand_page *page);
errand_status kafka_control(struct backend *backend, errand_action action,
                            const errand_filter *filter, int64_t *count);

/* Whether no job of the consumers' handlers is ready, running or to be retried soon, on any worker.
 * If so, it counts those that wait for a later retry. */
bool kafka_is_empty(struct kafka *kafka, int64_t *retries_left);
