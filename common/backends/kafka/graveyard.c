#include "backends/kafka/graveyard.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/scan.h"
#include "job/clock.h"

#include <string.h>

enum {
    /* An index that is not kept up may miss a tombstone, which compaction removes in the end. */
    IDLE_MS = 600000,
    /* Starting afresh sheds the jobs that were deleted long ago. */
    OLD_MS = 24 * 3600 * 1000,
};

/* The index of one dead topic. */
struct plot {
    GHashTable *entries;
    int64_t next_offset;
    int64_t enrolled; /* a handler that was forgotten and came back has a new topic */
    int64_t begun_ms, used_ms;
};

struct graveyard {
    struct cluster *cluster;
    pthread_mutex_t lock;
    /* Plots by topic. Counting needs only the hashes of the keys, and allocates nothing for each.
     */
    GHashTable *keys, *graves;
};

static void plot_destroy(void *argument) {
    struct plot *plot = argument;
    g_hash_table_destroy(plot->entries);
    g_free(plot);
}

struct graveyard *graveyard_create(struct cluster *cluster) {
    struct graveyard *graveyard = g_new(struct graveyard, 1);
    *graveyard =
        (struct graveyard){cluster, PTHREAD_MUTEX_INITIALIZER,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, plot_destroy),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, plot_destroy)};
    return graveyard;
}

void graveyard_destroy(struct graveyard *graveyard) {
    if (!graveyard)
        return;
    g_hash_table_destroy(graveyard->keys);
    g_hash_table_destroy(graveyard->graves);
    g_free(graveyard);
}

uint64_t job_id_hash(const char *id) {
    return stable_hash(id, strlen(id));
}

/* False for a record that is not errand's. */
static bool read_grave(struct plot *plot, const struct record *record, struct grave *grave) {
    const rd_kafka_message_t *message = record->message;
    plot->next_offset = message->offset + 1;
    if (!record->envelope.id || !record->envelope.state)
        return false;
    *grave = (struct grave){stable_hash(message->key, message->key_len),
                            job_id_hash(record->envelope.id), message->offset,
                            rd_kafka_message_timestamp(message, NULL),
                            .deleted = strcmp(record->envelope.state, STATE_DELETED) == 0};
    return true;
}

/* A counter would not do: a record or its tombstone may be written twice, and compaction takes the
 * record away first. */
static bool index_key(const struct record *record, void *context) {
    struct plot *plot = context;
    struct grave grave;
    if (!read_grave(plot, record, &grave))
        return true;
    if (record->message->payload && !grave.deleted)
        g_hash_table_add(plot->entries, GSIZE_TO_POINTER(grave.key));
    else
        g_hash_table_remove(plot->entries, GSIZE_TO_POINTER(grave.key));
    return true;
}

static bool index_grave(const struct record *record, void *context) {
    struct plot *plot = context;
    struct grave grave;
    if (!read_grave(plot, record, &grave))
        return true;
    if (record->message->payload || grave.deleted)
        g_hash_table_add(plot->entries, g_memdup2(&grave, sizeof grave));
    else
        g_hash_table_remove(plot->entries, &grave);
    return true;
}

static gboolean is_stale(void *topic, void *value, void *unused) {
    (void)topic, (void)unused;
    const struct plot *plot = value;
    int64_t now_ms = clock_steady_ms();
    return now_ms - plot->used_ms > IDLE_MS || now_ms - plot->begun_ms > OLD_MS;
}

/* With the lock held. `plots` is one of the graveyard's two tables. */
static errand_status catch_up(struct graveyard *graveyard, GHashTable *plots,
                              const struct route *route, struct plot **out) {
    g_hash_table_foreach_remove(graveyard->keys, is_stale, NULL);
    g_hash_table_foreach_remove(graveyard->graves, is_stale, NULL);
    g_autoptr(rd_kafka_topic_partition_list_t) ends = NULL;
    errand_status status =
        admin_topic_offsets(graveyard->cluster, route->dead, RD_KAFKA_OFFSET_END, &ends);
    if (status)
        return status;
    int64_t end = ends->cnt > 0 ? ends->elems[0].offset : 0;
    bool keys_only = plots == graveyard->keys;
    struct plot *plot = g_hash_table_lookup(plots, route->dead);
    if (!plot || plot->next_offset > end || plot->enrolled != route->enrolled) {
        plot = g_new(struct plot, 1);
        *plot = (struct plot){
            keys_only ? g_hash_table_new(NULL, NULL)
                      : g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
            .enrolled = route->enrolled, .begun_ms = clock_steady_ms()};
        g_hash_table_replace(plots, g_strdup(route->dead), plot);
    }
    *out = plot;
    struct stretch news = {route->dead, 0, plot->next_offset, end, plot};
    status = scan_stretches(graveyard->cluster, &news, 1, keys_only ? index_key : index_grave);
    plot->used_ms = clock_steady_ms();
    return status;
}

errand_status graveyard_count(struct graveyard *graveyard, const struct route *route,
                              int64_t *out) {
    struct plot *plot = NULL;
    pthread_mutex_lock(&graveyard->lock);
    errand_status status = catch_up(graveyard, graveyard->keys, route, &plot);
    if (!status)
        *out = g_hash_table_size(plot->entries);
    pthread_mutex_unlock(&graveyard->lock);
    return status;
}

static void add_grave(void *grave, void *unused, void *graves) {
    (void)unused;
    g_array_append_vals(graves, grave, 1);
}

errand_status graveyard_list(struct graveyard *graveyard, const struct route *route, GArray **out) {
    struct plot *plot = NULL;
    pthread_mutex_lock(&graveyard->lock);
    errand_status status =
        route->dead ? catch_up(graveyard, graveyard->graves, route, &plot) : ERRAND_OK;
    if (!status)
        *out = g_array_new(false, false, sizeof(struct grave));
    if (!status && plot)
        g_hash_table_foreach(plot->entries, add_grave, *out);
    pthread_mutex_unlock(&graveyard->lock);
    return status;
}
