/* Finds jobs by id. An id says where a job's first record is. Later ones may be in any of the
 * handler's topics, and the one that was written last tells its state. */
#include "backends/kafka/view.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/graveyard.h"
#include "backends/kafka/numbers.h"
#include "backends/kafka/roster.h"
#include "job/listing.h"

enum {
    WORTH_A_FETCH = 5000,     /* records between two wanted ones */
    PLACELESS_MAX = 1000000,  /* of the latest records, searched for ids from an outbox */
    CLOCK_SKEW_MS = 300000,   /* between a producer and a worker */
    OUTCOMES_ENOUGH = 100000, /* once each job has one, a replay's is looked for no further */
};

struct lookup {
    struct kafka *kafka;
    const struct survey *survey;
    const struct standing *standing; /* being read */
    int64_t now_ms;
    GHashTable *views; /* by id; NULL while nothing is known of the job */
    GArray *dead_offsets;
    GHashTable *without_outcome;
    int64_t outcomes_read;
};

static void consider(struct lookup *lookup, const struct record *record, errand_state state) {
    errand_id id;
    record_id(record, &lookup->survey->route->label, &id);
    void *key, *value;
    if (!g_hash_table_lookup_extended(lookup->views, id.text, &key, &value))
        return;
    struct view *known = value;
    struct view *view = view_create(lookup->survey->route, lookup->standing, record, state);
    if (lookup->standing && lookup->standing->role == ROLE_SOURCE)
        view->written_ms = 0; /* it came first, whatever its producer's clock said */
    if (!known || known->written_ms <= view->written_ms)
        g_hash_table_insert(lookup->views, key, view);
    else
        view_destroy(view);
}

static bool visit_standing(const struct record *record, void *context) {
    struct lookup *lookup = context;
    errand_state state = standing_state(lookup->standing, record, lookup->now_ms);
    if (state != ERRAND_STATE_DONE || lookup->standing->role == ROLE_SOURCE)
        consider(lookup, record, state);
    return true;
}

static bool visit_dead(const struct record *record, void *context) {
    struct lookup *lookup = context;
    if (numbers_have(lookup->dead_offsets, record->message->offset))
        consider(lookup, record, ERRAND_STATE_DEAD);
    return true;
}

static bool visit_outcome(const struct record *record, void *context) {
    struct lookup *lookup = context;
    const struct envelope *envelope = &record->envelope;
    struct view *view = envelope->id ? g_hash_table_lookup(lookup->views, envelope->id) : NULL;
    if (view && !g_strcmp0(envelope->handler, lookup->survey->route->handler) &&
        !g_strcmp0(envelope->state, errand_state_name(ERRAND_STATE_DONE)) &&
        view->written_ms <= rd_kafka_message_timestamp(record->message, NULL)) {
        view_add_outcome(view, record);
        g_hash_table_remove(lookup->without_outcome, envelope->id);
    }
    return ++lookup->outcomes_read < OUTCOMES_ENOUGH || g_hash_table_size(lookup->without_outcome);
}

/* Reads the records at these offsets, and any that lie close between them. */
static errand_status read_offsets(struct lookup *lookup, const char *topic, int32_t partition,
                                  GArray *offsets, record_visitor *visit) {
    numbers_sort(offsets);
    const int64_t *sorted = (const int64_t *)offsets->data;
    errand_status status = ERRAND_OK;
    for (size_t first = 0, end = 1; !status && first < offsets->len; first = end++) {
        while (end < offsets->len && sorted[end] - sorted[end - 1] < WORTH_A_FETCH)
            end++;
        struct stretch stretch = {topic, partition, sorted[first], sorted[end - 1] + 1, lookup};
        status = scan_stretches(lookup->kafka->cluster, &stretch, 1, visit);
    }
    return status;
}

static errand_status read_source(struct lookup *lookup, bool placeless) {
    const struct route *route = lookup->survey->route;
    const struct standing *standing = lookup->standing;
    int64_t start = route->handler ? roster_start(lookup->kafka, route, standing->partition) : 0;
    start = MAX(standing->low, MIN(start, checkpoint_offset(&standing->checkpoint)));
    g_autoptr(GArray) offsets = numbers_create();
    GHashTableIter ids;
    g_hash_table_iter_init(&ids, lookup->views);
    int32_t partition;
    int64_t offset;
    for (void *id; g_hash_table_iter_next(&ids, &id, NULL);)
        if (job_id_read(id, &route->label, &partition, &offset) &&
            partition == standing->partition && offset >= start && offset < standing->high)
            numbers_add(offsets, offset);
    const char *topic = route->topics[ROLE_SOURCE];
    errand_status status =
        read_offsets(lookup, topic, standing->partition, offsets, visit_standing);
    if (status || !placeless)
        return status;
    int64_t share = PLACELESS_MAX / lookup->survey->partitions[ROLE_SOURCE];
    struct stretch latest = {topic, standing->partition, MAX(start, standing->high - share),
                             standing->high, lookup};
    return scan_stretches(lookup->kafka->cluster, &latest, 1, visit_standing);
}

static errand_status read_standings(struct lookup *lookup, bool placeless) {
    errand_status status = ERRAND_OK;
    for (size_t i = 0; !status && i < lookup->survey->standings->len; i++) {
        lookup->standing = survey_at(lookup->survey, i);
        struct stretch rest = standing_rest(lookup->survey, lookup->standing, lookup);
        status = lookup->standing->role == ROLE_SOURCE
                     ? read_source(lookup, placeless)
                     : scan_stretches(lookup->kafka->cluster, &rest, 1, visit_standing);
    }
    lookup->standing = NULL;
    return status;
}

static errand_status read_graves(struct lookup *lookup) {
    g_autoptr(GArray) graves = NULL;
    errand_status status = graveyard_list(lookup->kafka->graveyard, lookup->survey->route, &graves);
    if (status)
        return status;
    g_autoptr(GHashTable) by_hash =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    GHashTableIter ids;
    g_hash_table_iter_init(&ids, lookup->views);
    for (void *id; g_hash_table_iter_next(&ids, &id, NULL);)
        g_hash_table_insert(by_hash, g_memdup2(&(uint64_t){job_id_hash(id)}, sizeof(uint64_t)), id);
    g_autoptr(GArray) offsets = lookup->dead_offsets = numbers_create();
    for (size_t i = 0; i < graves->len; i++) {
        const struct grave *grave = &g_array_index(graves, struct grave, i);
        char *id = g_hash_table_lookup(by_hash, &grave->id);
        const struct view *view = id ? g_hash_table_lookup(lookup->views, id) : NULL;
        if (id && !grave->deleted)
            numbers_add(offsets, grave->offset);
        else if (view && view->written_ms <= grave->written_ms)
            g_hash_table_insert(lookup->views, id, NULL);
    }
    return read_offsets(lookup, lookup->survey->route->dead, 0, offsets, visit_dead);
}

static errand_status read_outcomes(struct lookup *lookup) {
    g_autoptr(GHashTable) without = lookup->without_outcome =
        g_hash_table_new(g_str_hash, g_str_equal);
    int64_t since_ms = INT64_MAX;
    GHashTableIter views;
    g_hash_table_iter_init(&views, lookup->views);
    for (void *id, *view; g_hash_table_iter_next(&views, &id, &view);) {
        if (!view)
            continue;
        g_hash_table_add(without, id);
        since_ms = MIN(since_ms, ((struct view *)view)->info.created_ms);
    }
    if (since_ms == INT64_MAX)
        return ERRAND_OK;
    since_ms = MAX(MIN(since_ms, lookup->now_ms) - CLOCK_SKEW_MS, 0);
    const char *topic = lookup->survey->route->results;
    g_autoptr(rd_kafka_topic_partition_list_t) starts = NULL;
    errand_status status = admin_topic_offsets(lookup->kafka->cluster, topic, since_ms, &starts);
    if (status || starts->cnt == 0 || starts->elems[0].offset < 0)
        return status;
    struct stretch rest = {topic, 0, starts->elems[0].offset, INT64_MAX, lookup};
    return scan_stretches(lookup->kafka->cluster, &rest, 1, visit_outcome);
}

static bool is_placed_in(const struct route *route, const errand_id *id) {
    int32_t partition;
    int64_t offset;
    return job_id_read(id->text, &route->label, &partition, &offset);
}

static bool is_placeless(const GPtrArray *routes, const errand_id *id) {
    for (size_t i = 0; i < routes->len; i++)
        if (is_placed_in(routes->pdata[i], id))
            return false;
    return true;
}

/* Gives the views of the ids that may be this route's. */
static errand_status look_in(struct kafka *kafka, const GPtrArray *routes,
                             const struct route *route, const errand_filter *filter,
                             GHashTable *views) {
    bool any_placeless = false;
    for (const errand_id *id = filter->ids; id < filter->ids + filter->id_count; id++) {
        bool placed = is_placed_in(route, id), placeless = !placed && is_placeless(routes, id);
        if (placed || placeless)
            g_hash_table_insert(views, (void *)id->text, NULL);
        any_placeless |= placeless;
    }
    if (g_hash_table_size(views) == 0)
        return ERRAND_OK;
    g_auto(scoped_survey) survey = {0};
    struct lookup lookup = {kafka, &survey, .now_ms = kafka->settings->now_ms(), .views = views};
    errand_status status = survey_take(kafka, route, &survey);
    if (status || (status = read_standings(&lookup, any_placeless)) || !route->handler ||
        (status = read_graves(&lookup)))
        return status;
    return read_outcomes(&lookup);
}

errand_status views_look_up(struct kafka *kafka, const errand_filter *filter, view_visitor *visit,
                            void *context) {
    g_autoptr(GPtrArray) routes = NULL;
    errand_status status = survey_routes(kafka, &routes);
    for (size_t i = 0; !status && i < routes->len; i++) {
        if (!route_matches(routes->pdata[i], filter))
            continue;
        g_autoptr(GHashTable) views =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)view_destroy);
        status = look_in(kafka, routes, routes->pdata[i], filter, views);
        for (size_t j = 0; !status && j < filter->id_count; j++) {
            struct view *view = g_hash_table_lookup(views, filter->ids[j].text);
            if (view && filter_selects_job(filter, &view->info))
                status = visit(view, context);
            g_hash_table_remove(views, filter->ids[j].text);
        }
    }
    return status;
}
