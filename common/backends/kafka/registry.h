/* A small compacted topic of what a consumer group cannot hold or would forget: the handlers there
 * are, copies of their positions, and the ticks of schedules. Any thread may call. */
#pragma once

#include "backends/kafka/sender.h"

struct registry;

/* Whether a record that has just been read takes effect. It may call the getters. */
typedef bool registry_judge(struct registry *registry, const char *key, const char *value);

struct registry *registry_create(struct cluster *cluster, struct sender *sender,
                                 registry_judge *counts);
void registry_destroy(struct registry *registry);

/* Catches up with the topic. The getters answer from what has been read. */
errand_status registry_refresh(struct registry *registry);

/* A copy of the value, or NULL. */
char *registry_get(struct registry *registry, const char *key);
/* 0 if there is none. */
int64_t registry_get_number(struct registry *registry, const char *key);

struct registry_entry {
    char *key, *value;
    int64_t offset; /* of its record */
};

/* Copies of the entries whose keys start like that, in no order. */
GPtrArray *registry_get_all(struct registry *registry, const char *prefix);

/* Each key and its value, or NULL to delete it: key, value, key, value, ... The topic must exist.
 */
errand_status registry_store(struct registry *registry, const GPtrArray *pairs);
errand_status registry_store_one(struct registry *registry, const char *key, const char *value);
