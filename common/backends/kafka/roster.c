#include "backends/kafka/roster.h"

#include "backends/kafka/admin.h"
#include "job/names.h"

#include <inttypes.h>
#include <string.h>

#define HANDLER "handler/"
#define VERSION "1"

/* "VERSION QUEUE" or "VERSION QUEUE TOPIC" */
static errand_status add_route(const struct settings *settings, GPtrArray *routes,
                               const struct registry_entry *entry) {
    const char *handler = entry->key + strlen(HANDLER);
    g_auto(GStrv) words = g_strsplit(entry->value, " ", 3);
    if (g_strv_length(words) < 2 || strcmp(words[0], VERSION) != 0 ||
        name_check("handler", handler) || name_check("queue", words[1])) {
        g_autofree char *topic = registry_topic_name(settings);
        return errand_fail(ERRAND_UNSUPPORTED,
                           "topic %s has a handler in a form that this version does not know",
                           topic);
    }
    struct route *route = route_create(settings, handler, words[1], words[2]);
    route->enrolled = entry->offset;
    g_ptr_array_add(routes, route);
    return ERRAND_OK;
}

static int by_handler(const void *left, const void *right) {
    return strcmp((*(struct route *const *)left)->handler,
                  (*(struct route *const *)right)->handler);
}

errand_status roster_routes(struct kafka *kafka, GPtrArray **out) {
    errand_status status = registry_refresh(kafka->registry);
    g_autoptr(GPtrArray) routes = g_ptr_array_new_with_free_func((GDestroyNotify)route_destroy);
    g_autoptr(GPtrArray) entries = registry_get_all(kafka->registry, HANDLER);
    for (size_t i = 0; !status && i < entries->len; i++)
        status = add_route(kafka->settings, routes, entries->pdata[i]);
    g_ptr_array_sort(routes, by_handler);
    if (!status)
        *out = g_steal_pointer(&routes);
    return status;
}

const struct route *route_named(const GPtrArray *routes, const char *handler) {
    for (size_t i = 0; i < routes->len; i++)
        if (strcmp(((struct route *)routes->pdata[i])->handler, handler) == 0)
            return routes->pdata[i];
    return NULL;
}

static int64_t rank_of(const struct route *route) {
    return strcmp(route->handler, route->queue) == 0 ? -1 : route->enrolled;
}

bool route_is_main(const GPtrArray *routes, const struct route *route) {
    for (size_t i = 0; i < routes->len; i++) {
        const struct route *other = routes->pdata[i];
        if (strcmp(other->queue, route->queue) == 0 &&
            strcmp(other->topics[ROLE_SOURCE], route->topics[ROLE_SOURCE]) == 0 &&
            rank_of(other) < rank_of(route))
            return false;
    }
    return true;
}

static char *partition_key(const char *kind, const struct route *route, enum role role,
                           int32_t partition) {
    return g_strdup_printf("%s/%s/%s/%" PRId32, kind, route->handler, route->topics[role],
                           partition);
}

char *roster_position_key(const struct route *route, enum role role, int32_t partition) {
    return partition_key("position", route, role, partition);
}

int64_t roster_start(struct kafka *kafka, const struct route *route, int32_t partition) {
    g_autofree char *key = partition_key("start", route, ROLE_SOURCE, partition);
    return registry_get_number(kafka->registry, key);
}

static errand_status add_starts(struct kafka *kafka, const struct route *route, GPtrArray *pairs) {
    g_autofree char *first_key = partition_key("start", route, ROLE_SOURCE, 0);
    g_autofree char *started = registry_get(kafka->registry, first_key);
    if (started)
        return ERRAND_OK;
    g_autoptr(rd_kafka_topic_partition_list_t) ends = NULL;
    errand_status status =
        admin_topic_offsets(kafka->cluster, route->topics[ROLE_SOURCE], RD_KAFKA_OFFSET_END, &ends);
    for (int i = status ? 0 : ends->cnt; i-- > 0;) {
        g_ptr_array_add(pairs, partition_key("start", route, ROLE_SOURCE, i));
        g_ptr_array_add(pairs, g_strdup_printf("%" PRId64, ends->elems[i].offset));
    }
    return status;
}

/* Its unfinished jobs would be left where nobody spares them from trimming. */
static errand_status refuse_move(const struct route *known, const struct route *route) {
    bool by_queue = strcmp(known->queue, route->queue) != 0;
    const char *from = by_queue ? known->queue : known->topics[ROLE_SOURCE];
    const char *to = by_queue ? route->queue : route->topics[ROLE_SOURCE];
    if (strcmp(from, to) == 0)
        return ERRAND_OK;
    return errand_fail(ERRAND_INVALID,
                       "handler %s belongs to %s %s, not %s; give it another name, or forget it",
                       route->handler, by_queue ? "queue" : "topic", from, to);
}

errand_status roster_enrol(struct kafka *kafka, const struct route *route, enum start start) {
    g_autoptr(GPtrArray) routes = NULL;
    errand_status status = roster_routes(kafka, &routes);
    if (status)
        return status;
    const struct route *known = route_named(routes, route->handler);
    if (known)
        return refuse_move(known, route);
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    if (start == START_NOW && (status = add_starts(kafka, route, pairs)))
        return status;
    g_ptr_array_add(pairs, g_strconcat(HANDLER, route->handler, NULL));
    g_ptr_array_add(pairs, g_strjoin(" ", VERSION, route->queue,
                                     route->foreign ? route->topics[ROLE_SOURCE] : NULL, NULL));
    return registry_store(kafka->registry, pairs);
}

static void add_deletions(struct kafka *kafka, const char *kind, const struct route *route,
                          GPtrArray *pairs) {
    g_autofree char *prefix = g_strdup_printf("%s/%s/", kind, route->handler);
    g_autoptr(GPtrArray) entries = registry_get_all(kafka->registry, prefix);
    for (size_t i = 0; i < entries->len; i++) {
        g_ptr_array_add(pairs, g_strdup(((struct registry_entry *)entries->pdata[i])->key));
        g_ptr_array_add(pairs, NULL);
    }
}

errand_status roster_forget(struct kafka *kafka, const struct route *route) {
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    add_deletions(kafka, "position", route, pairs);
    add_deletions(kafka, "start", route, pairs);
    add_deletions(kafka, "health", route, pairs);
    g_ptr_array_add(pairs, g_strconcat(HANDLER, route->handler, NULL));
    g_ptr_array_add(pairs, NULL);
    return registry_store(kafka->registry, pairs);
}
