/* The names of topics, groups and jobs. A queue's name starts with a letter or digit, and errand's
 * own topics continue the prefix with '_', so the two never meet. */
#pragma once

#include "job/settings.h"

#include <errand/errand.h>

/* The topics that a handler reads. */
enum role {
    ROLE_SOURCE, /* its queue's, or the one it names */
    ROLE_READY,  /* jobs that are due again, for it alone */
    ROLE_DELAY,  /* jobs that are not due yet */
    ROLE_COUNT,
};

char *queue_topic_name(const struct settings *settings, const char *queue);
char *results_topic_name(const struct settings *settings, const char *queue);
char *registry_topic_name(const struct settings *settings);
/* The queue whose topic this is, pointing into `topic`; or NULL. */
const char *queue_of_topic(const struct settings *settings, const char *topic);

/* The start of the ids of a topic's jobs: its queue's name, if that is short. */
struct label {
    char text[25];
    size_t size;
};

struct label queue_label(const char *queue);

/* All that follows from a handler's name and what it reads. */
struct route {
    char *handler, *queue;
    bool foreign; /* the source is not errand's */
    char *group;
    char *topics[ROLE_COUNT];
    char *dead, *results;
    struct label label;
    int64_t enrolled; /* the offset of its record in the registry, if it was read from there */
};

/* `topic` is NULL, or the existing topic that the handler reads. For a queue that nobody handles,
 * `handler` is NULL, and so is all that follows from it. */
struct route *route_create(const struct settings *settings, const char *handler, const char *queue,
                           const char *topic);
void route_destroy(struct route *route);

/* LABEL-PARTITION-OFFSET: where the job's first record is. */
void job_id_write(errand_id *id, const struct label *label, int32_t partition, int64_t offset);
/* False if the id is not one of that label's. */
bool job_id_read(const char *id, const struct label *label, int32_t *partition, int64_t *offset);

/* 64-bit FNV-1a, but never 0. Checkpoints store it, so it cannot change. */
uint64_t stable_hash(const void *data, size_t size);
