#include "backends/kafka/survey.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/roster.h"
#include "job/names.h"

#include <string.h>

struct standing *survey_at(const struct survey *survey, size_t index) {
    return &g_array_index(survey->standings, struct standing, index);
}

struct standing *survey_find(const struct survey *survey, enum role role, int32_t partition) {
    if (partition >= survey->partitions[role])
        return NULL;
    size_t index = partition;
    for (enum role before = 0; before < role; before++)
        index += survey->partitions[before];
    return survey_at(survey, index);
}

void survey_finish(struct survey *survey) {
    for (size_t i = 0; survey->standings && i < survey->standings->len; i++)
        checkpoint_finish(&survey_at(survey, i)->checkpoint);
    g_clear_pointer(&survey->standings, g_array_unref);
}

static errand_status list_partitions(struct kafka *kafka, struct survey *survey,
                                     rd_kafka_topic_partition_list_t *list) {
    for (enum role role = 0; role < ROLE_COUNT && survey->route->topics[role]; role++) {
        const char *topic = survey->route->topics[role];
        struct topic_shape shape;
        errand_status status = admin_topic_shape(kafka->cluster, topic, &shape);
        if (status)
            return status;
        survey->partitions[role] = shape.partitions;
        for (int32_t partition = 0; partition < shape.partitions; partition++) {
            rd_kafka_topic_partition_list_add(list, topic, partition);
            struct standing standing = {.role = role, .partition = partition};
            g_array_append_val(survey->standings, standing);
        }
    }
    return ERRAND_OK;
}

static bool read_copy(struct kafka *kafka, const struct route *route,
                      const struct standing *standing, struct checkpoint *out) {
    g_autofree char *key = roster_position_key(route, standing->role, standing->partition);
    g_autofree char *copy = registry_get(kafka->registry, key);
    if (!copy)
        return false;
    char *text;
    int64_t offset = g_ascii_strtoll(copy, &text, 10);
    text += *text == ' ';
    checkpoint_decode(out, MAX(offset, 0), text, strlen(text));
    return true;
}

/* A group's commits expire after a week without a worker. */
static void recall(struct kafka *kafka, const struct route *route, struct standing *standing) {
    if (read_copy(kafka, route, standing, &standing->checkpoint))
        return;
    int64_t start =
        standing->role == ROLE_SOURCE ? roster_start(kafka, route, standing->partition) : 0;
    checkpoint_init(&standing->checkpoint, MAX(start, standing->low));
}

static errand_status read_commits(struct kafka *kafka, struct survey *survey,
                                  const rd_kafka_topic_partition_list_t *list) {
    g_autoptr(rd_kafka_topic_partition_list_t) commits = NULL;
    errand_status status =
        admin_group_offsets(kafka->cluster, survey->route->group, list, &commits);
    bool complete = true;
    for (int i = 0; !status && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *commit = rd_kafka_topic_partition_list_find(
            commits, list->elems[i].topic, list->elems[i].partition);
        if (commit && commit->offset >= 0)
            checkpoint_decode(&survey_at(survey, i)->checkpoint, commit->offset, commit->metadata,
                              commit->metadata_size);
        else
            complete = false;
    }
    return status || complete ? status : registry_refresh(kafka->registry);
}

static errand_status read_ends(struct kafka *kafka, struct survey *survey,
                               rd_kafka_topic_partition_list_t *list) {
    errand_status status = admin_offsets_at(kafka->cluster, list, RD_KAFKA_OFFSET_BEGINNING);
    for (int i = 0; !status && i < list->cnt; i++)
        survey_at(survey, i)->low = list->elems[i].offset;
    status = status ? status : admin_offsets_at(kafka->cluster, list, RD_KAFKA_OFFSET_END);
    for (int i = 0; !status && i < list->cnt; i++)
        survey_at(survey, i)->high = list->elems[i].offset;
    return status;
}

errand_status survey_take(struct kafka *kafka, const struct route *route, struct survey *out) {
    g_auto(scoped_survey)
        taken = {route, .standings = g_array_new(false, false, sizeof(struct standing))};
    g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(32);
    errand_status status = list_partitions(kafka, &taken, list);
    if (!status && route->handler)
        status = read_commits(kafka, &taken, list);
    if (status || (status = read_ends(kafka, &taken, list)))
        return status;
    for (size_t i = 0; i < taken.standings->len; i++) {
        struct standing *standing = survey_at(&taken, i);
        if (!route->handler)
            checkpoint_init(&standing->checkpoint, standing->low);
        else if (!standing->checkpoint.entries)
            recall(kafka, route, standing);
    }
    *out = taken;
    taken.standings = NULL;
    return ERRAND_OK;
}

/* What a checkpoint calls finished stays so, so taking either can at worst repeat a job. */
static bool says_more(const struct checkpoint *copy, const struct checkpoint *committed) {
    if (copy->open || copy->mark < committed->mark)
        return false;
    if (committed->open)
        return copy->done > committed->done;
    return copy->done == committed->done && checkpoint_offset(copy) == checkpoint_offset(committed);
}

errand_status survey_restore_marks(struct kafka *kafka, struct survey *survey) {
    bool refreshed = false;
    for (size_t i = 0; i < survey->standings->len; i++) {
        struct standing *standing = survey_at(survey, i);
        struct checkpoint *committed = &standing->checkpoint, copy;
        if (!committed->lowered && !committed->open)
            continue;
        errand_status status = refreshed ? ERRAND_OK : registry_refresh(kafka->registry);
        if (status)
            return status;
        refreshed = true;
        if (!read_copy(kafka, survey->route, standing, &copy))
            continue;
        bool better = says_more(&copy, committed);
        checkpoint_finish(better ? committed : &copy);
        if (better)
            *committed = copy;
    }
    return ERRAND_OK;
}

struct stretch standing_rest(const struct survey *survey, const struct standing *standing,
                             void *context) {
    return (struct stretch){survey->route->topics[standing->role], standing->partition,
                            MAX(checkpoint_offset(&standing->checkpoint), standing->low),
                            standing->high, context};
}

struct tally standing_tally(const struct standing *standing, int64_t now_ms) {
    const struct checkpoint *checkpoint = &standing->checkpoint;
    int64_t unseen = standing->high - MAX(checkpoint->mark, standing->low);
    struct tally tally = {.unfinished = MAX(unseen - checkpoint->forgotten, 0)};
    for (size_t i = 0; i < checkpoint->entries->len; i++) {
        const struct unfinished *entry = &g_array_index(checkpoint->entries, struct unfinished, i);
        int64_t span = MAX(entry->last + 1 - MAX(entry->first, standing->low), 0);
        int64_t count = entry->key && span > 0 ? entry->count : span;
        tally.unfinished += count;
        tally.claimed += entry->claimed && checkpoint->open ? count : 0;
        tally.retrying += entry->due_ms > now_ms && count > 0;
    }
    return tally;
}

static bool is_read(const GPtrArray *routes, const char *topic) {
    for (size_t i = 0; i < routes->len; i++)
        if (strcmp(((struct route *)routes->pdata[i])->topics[ROLE_SOURCE], topic) == 0)
            return true;
    return false;
}

errand_status survey_routes(struct kafka *kafka, GPtrArray **out) {
    g_autoptr(GPtrArray) routes = NULL;
    g_autoptr(GPtrArray) topics = NULL;
    errand_status status = roster_routes(kafka, &routes);
    if (status || (status = admin_topic_names(kafka->cluster, &topics)))
        return status;
    for (size_t i = 0; i < topics->len; i++) {
        const char *queue = queue_of_topic(kafka->settings, topics->pdata[i]);
        if (queue && !name_check("queue", queue) && !is_read(routes, topics->pdata[i]))
            g_ptr_array_add(routes, route_create(kafka->settings, NULL, queue, NULL));
    }
    *out = g_steal_pointer(&routes);
    return ERRAND_OK;
}
