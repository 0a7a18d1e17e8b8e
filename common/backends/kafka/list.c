/* Lists jobs: for each handler the dead topic, and then every partition that it reads. */
#include "backends/kafka/view.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/graveyard.h"
#include "backends/kafka/numbers.h"
#include "backends/kafka/roster.h"
#include "job/listing.h"

/* Jobs that one page of a payload search looks at. */
enum { SEARCH_MAX = 100000 };

/* A place in the listing. Step 0 is the dead topic, and step N the survey's Nth standing. */
enum { AT_ROUTE, AT_STEP, AT_OFFSET, AT_COUNT };

struct walk {
    struct kafka *kafka;
    const errand_filter *filter;
    view_visitor *visit;
    void *context;
    errand_page *page;
    int64_t now_ms;
    int64_t at[AT_COUNT];
    size_t shown;
    errand_status status;

    /* Of the current route. */
    const struct survey *survey;
    const struct standing *standing;
    GArray *graves;
    GArray *dead_offsets;
    GArray *moved_on; /* the ids of jobs that the source has finished with, but are not done */
};

static bool has_ended(const struct walk *walk) {
    return walk->status || *walk->page->next;
}

static bool wants(const struct walk *walk, errand_state state) {
    return !walk->filter->state || walk->filter->state == state;
}

static bool offer(struct walk *walk, const struct record *record, errand_state state) {
    const errand_filter *filter = walk->filter;
    bool searched_enough =
        filter->contains && filter->limit != SIZE_MAX && walk->page->examined >= SEARCH_MAX;
    struct view *view = view_create(walk->survey->route, walk->standing, record, state);
    bool matches = filter_selects_job(filter, &view->info);
    if (searched_enough || (matches && filter->limit && walk->shown == filter->limit)) {
        walk->at[AT_OFFSET] = record->message->offset;
        cursor_format(walk->page, walk->at, AT_COUNT);
    } else {
        walk->page->examined++;
        walk->shown += matches;
        walk->status = matches ? walk->visit(view, walk->context) : ERRAND_OK;
    }
    view_destroy(view);
    return !has_ended(walk);
}

static errand_status scan(struct walk *walk, struct stretch stretch, record_visitor *visit) {
    stretch.from = MAX(stretch.from, walk->at[AT_OFFSET]);
    errand_status status = scan_stretches(walk->kafka->cluster, &stretch, 1, visit);
    return status ? status : walk->status;
}

static bool visit_dead(const struct record *record, void *context) {
    struct walk *walk = context;
    return !numbers_have(walk->dead_offsets, record->message->offset) ||
           offer(walk, record, ERRAND_STATE_DEAD);
}

static errand_status walk_dead(struct walk *walk) {
    g_autoptr(GArray) offsets = walk->dead_offsets = numbers_create();
    for (size_t i = 0; i < walk->graves->len; i++)
        if (!g_array_index(walk->graves, struct grave, i).deleted)
            numbers_add(offsets, g_array_index(walk->graves, struct grave, i).offset);
    if (offsets->len == 0 || !wants(walk, ERRAND_STATE_DEAD))
        return ERRAND_OK;
    numbers_sort(offsets);
    const int64_t *sorted = (const int64_t *)offsets->data;
    return scan(walk,
                (struct stretch){walk->survey->route->dead, 0, sorted[0],
                                 sorted[offsets->len - 1] + 1, walk},
                visit_dead);
}

static uint64_t id_hash_of(const struct walk *walk, const struct record *record) {
    errand_id id;
    record_id(record, &walk->survey->route->label, &id);
    return job_id_hash(id.text);
}

static bool note_moved_on(const struct record *record, void *context) {
    struct walk *walk = context;
    if (standing_state(walk->standing, record, walk->now_ms) != ERRAND_STATE_DONE)
        numbers_add(walk->moved_on, id_hash_of(walk, record));
    return true;
}

static errand_status find_moved_on(struct walk *walk) {
    walk->moved_on = numbers_create();
    for (size_t i = 0; i < walk->graves->len; i++)
        numbers_add(walk->moved_on, g_array_index(walk->graves, struct grave, i).id);
    errand_status status = ERRAND_OK;
    const struct survey *survey = walk->survey;
    for (size_t i = survey->partitions[ROLE_SOURCE]; !status && i < survey->standings->len; i++) {
        walk->standing = survey_at(survey, i);
        struct stretch rest = standing_rest(survey, walk->standing, walk);
        status = scan_stretches(walk->kafka->cluster, &rest, 1, note_moved_on);
    }
    numbers_sort(walk->moved_on);
    return status;
}

static bool visit_standing(const struct record *record, void *context) {
    struct walk *walk = context;
    errand_state state = standing_state(walk->standing, record, walk->now_ms);
    if (!wants(walk, state))
        return true;
    if (state == ERRAND_STATE_DONE && (walk->standing->role != ROLE_SOURCE ||
                                       numbers_have(walk->moved_on, id_hash_of(walk, record))))
        return true;
    return offer(walk, record, state);
}

/* Moves the start of a stretch of the source back over the finished jobs that are wanted. */
static errand_status include_done(struct walk *walk, const struct standing *standing,
                                  struct stretch *stretch) {
    int64_t start = roster_start(walk->kafka, walk->survey->route, standing->partition);
    stretch->from = MAX(standing->low, MIN(start, stretch->from));
    if (walk->filter->state == ERRAND_STATE_DONE)
        stretch->to = MIN(stretch->to, standing->checkpoint.mark);
    if (walk->filter->since_ms > 0) {
        g_autoptr(rd_kafka_topic_partition_list_t) list = rd_kafka_topic_partition_list_new(1);
        rd_kafka_topic_partition_list_add(list, stretch->topic, stretch->partition);
        errand_status status = admin_offsets_at(walk->kafka->cluster, list, walk->filter->since_ms);
        if (status)
            return status;
        int64_t since = list->elems[0].offset;
        stretch->from = since < 0 ? stretch->to : MAX(stretch->from, since);
    }
    return walk->moved_on || stretch->from >= stretch->to ? ERRAND_OK : find_moved_on(walk);
}

static errand_status walk_standing(struct walk *walk, const struct standing *standing) {
    errand_state state = walk->filter->state;
    struct stretch stretch = standing_rest(walk->survey, standing, walk);
    errand_status status = ERRAND_OK;
    if (standing->role == ROLE_SOURCE && wants(walk, ERRAND_STATE_DONE))
        status = include_done(walk, standing, &stretch);
    else if (state == ERRAND_STATE_RUNNING)
        stretch.to = MIN(stretch.to, standing->checkpoint.mark);
    else if (state >= ERRAND_STATE_DONE)
        return ERRAND_OK;
    walk->standing = standing;
    return status ? status : scan(walk, stretch, visit_standing);
}

/* The survey comes first: a job that it shows as finished is by then in the dead topic. */
static errand_status walk_route(struct walk *walk, const struct route *route) {
    g_auto(scoped_survey) survey = {0};
    g_autoptr(GArray) graves = NULL;
    errand_status status = survey_take(walk->kafka, route, &survey);
    if (status || (status = graveyard_list(walk->kafka->graveyard, route, &graves)))
        return status;
    walk->survey = &survey;
    walk->graves = graves;
    for (int64_t *step = &walk->at[AT_STEP]; *step <= survey.standings->len; ++*step) {
        walk->standing = NULL;
        status = *step == 0 ? walk_dead(walk) : walk_standing(walk, survey_at(&survey, *step - 1));
        if (status || has_ended(walk))
            break;
        walk->at[AT_OFFSET] = 0;
    }
    walk->survey = NULL;
    g_clear_pointer(&walk->moved_on, g_array_unref);
    return status;
}

errand_status views_list(struct kafka *kafka, const errand_filter *filter, view_visitor *visit,
                         void *context, errand_page *page) {
    struct walk walk = {kafka, filter, visit, context, page, .now_ms = kafka->settings->now_ms()};
    g_autoptr(GPtrArray) routes = NULL;
    errand_status status = cursor_parse(filter->after, walk.at, AT_COUNT);
    if (status || (status = survey_routes(kafka, &routes)))
        return status;
    walk.at[AT_STEP] = MAX(walk.at[AT_STEP], 0);
    for (int64_t *index = &walk.at[AT_ROUTE]; *index >= 0 && *index < routes->len; ++*index) {
        if (route_matches(routes->pdata[*index], filter))
            status = walk_route(&walk, routes->pdata[*index]);
        if (status || has_ended(&walk))
            break;
        walk.at[AT_STEP] = walk.at[AT_OFFSET] = 0;
    }
    return status;
}
