#include "backends/kafka/registry.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/scan.h"

#include <string.h>

struct registry {
    struct cluster *cluster;
    struct sender *sender;
    char *topic;
    registry_judge *counts;

    pthread_mutex_t reading; /* over the next two; before `lock` */
    bool exists;
    int64_t next_offset;

    pthread_mutex_t lock;
    GHashTable *entries; /* by key */
};

static struct registry_entry *entry_create(const char *key, const char *value, int64_t offset) {
    struct registry_entry *entry = g_new(struct registry_entry, 1);
    *entry = (struct registry_entry){g_strdup(key), g_strdup(value), offset};
    return entry;
}

static void entry_destroy(void *argument) {
    struct registry_entry *entry = argument;
    g_free(entry->key);
    g_free(entry->value);
    g_free(entry);
}

struct registry *registry_create(struct cluster *cluster, struct sender *sender,
                                 registry_judge *counts) {
    struct registry *registry = g_new(struct registry, 1);
    *registry = (struct registry){
        .cluster = cluster,
        .sender = sender,
        .topic = registry_topic_name(cluster_settings(cluster)),
        .counts = counts,
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_destroy),
    };
    return registry;
}

void registry_destroy(struct registry *registry) {
    if (!registry)
        return;
    g_hash_table_destroy(registry->entries);
    g_free(registry->topic);
    g_free(registry);
}

char *registry_get(struct registry *registry, const char *key) {
    pthread_mutex_lock(&registry->lock);
    const struct registry_entry *entry = g_hash_table_lookup(registry->entries, key);
    char *value = entry ? g_strdup(entry->value) : NULL;
    pthread_mutex_unlock(&registry->lock);
    return value;
}

int64_t registry_get_number(struct registry *registry, const char *key) {
    g_autofree char *value = registry_get(registry, key);
    return value ? g_ascii_strtoll(value, NULL, 10) : 0;
}

GPtrArray *registry_get_all(struct registry *registry, const char *prefix) {
    GPtrArray *copies = g_ptr_array_new_with_free_func(entry_destroy);
    pthread_mutex_lock(&registry->lock);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, registry->entries);
    for (struct registry_entry *entry; g_hash_table_iter_next(&entries, NULL, (void **)&entry);)
        if (g_str_has_prefix(entry->key, prefix))
            g_ptr_array_add(copies, entry_create(entry->key, entry->value, entry->offset));
    pthread_mutex_unlock(&registry->lock);
    return copies;
}

static bool apply(const struct record *record, void *context) {
    struct registry *registry = context;
    const rd_kafka_message_t *message = record->message;
    registry->next_offset = message->offset + 1;
    g_autofree char *key = g_strndup(message->key, message->key_len);
    g_autofree char *value = g_strndup(message->payload, message->len);
    if (!key || (value && !registry->counts(registry, key, value)))
        return true;
    struct registry_entry *entry = value ? entry_create(key, value, message->offset) : NULL;
    pthread_mutex_lock(&registry->lock);
    if (entry)
        g_hash_table_replace(registry->entries, entry->key, entry);
    else
        g_hash_table_remove(registry->entries, key);
    pthread_mutex_unlock(&registry->lock);
    return true;
}

errand_status registry_refresh(struct registry *registry) {
    errand_status status = ERRAND_OK;
    pthread_mutex_lock(&registry->reading);
    if (!registry->exists) {
        struct topic_shape shape = {0};
        status = cluster_reach(registry->cluster, PATIENCE_MS, NULL);
        status = status ? status : admin_topic_shape(registry->cluster, registry->topic, &shape);
        registry->exists = shape.partitions > 0;
    }
    struct stretch rest = {registry->topic, 0, registry->next_offset, INT64_MAX, registry};
    if (registry->exists)
        status = scan_stretches(registry->cluster, &rest, 1, apply);
    pthread_mutex_unlock(&registry->reading);
    return status;
}

struct storing {
    const char *topic;
    const GPtrArray *pairs;
};

static void pack_pair(void *context, size_t index, struct parcel *parcel) {
    const struct storing *storing = context;
    const char *value = storing->pairs->pdata[2 * index + 1];
    *parcel = (struct parcel){.topic = storing->topic,
                              .key = storing->pairs->pdata[2 * index],
                              .value = value,
                              .size = value ? strlen(value) : 0};
}

errand_status registry_store(struct registry *registry, const GPtrArray *pairs) {
    struct storing storing = {registry->topic, pairs};
    return sender_ship(registry->sender,
                       &(struct shipment){pairs->len / 2, pack_pair, .context = &storing});
}

errand_status registry_store_one(struct registry *registry, const char *key, const char *value) {
    g_autoptr(GPtrArray) pair = g_ptr_array_new();
    g_ptr_array_add(pair, (void *)key);
    g_ptr_array_add(pair, (void *)value);
    return registry_store(registry, pair);
}
