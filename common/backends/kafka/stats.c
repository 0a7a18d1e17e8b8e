/* Counts, from the commits and the ends of the partitions: a few requests, whatever the backlog. */
#include "backends/kafka/admin.h"
#include "backends/kafka/graveyard.h"
#include "backends/kafka/health.h"
#include "backends/kafka/roster.h"
#include "backends/kafka/view.h"

#include <string.h>

/* Records read from the head of each partition, for their age and for delays that no worker has
 * seen yet. */
enum { SAMPLE = 200 };

struct sample {
    const struct standing *standing;
    errand_handler_info *info;
    int64_t now_ms;
};

static bool sample_record(const struct record *record, void *context) {
    const struct sample *sample = context;
    errand_handler_info *info = sample->info;
    errand_state state = standing_state(sample->standing, record, sample->now_ms);
    if (state == ERRAND_STATE_DELAYED && record->envelope.due_ms) {
        info->ready--;
        info->delayed++;
    } else if (state == ERRAND_STATE_READY) {
        int64_t written_ms = rd_kafka_message_timestamp(record->message, NULL);
        int64_t since_ms = MAX(written_ms, record->envelope.due_ms);
        if (since_ms > 0)
            info->oldest_age_ms = MAX(info->oldest_age_ms, sample->now_ms - since_ms);
    }
    return true;
}

static int64_t first_waiting(const struct checkpoint *checkpoint) {
    for (size_t i = 0; i < checkpoint->entries->len; i++) {
        const struct unfinished *entry = &g_array_index(checkpoint->entries, struct unfinished, i);
        if (!(entry->claimed && checkpoint->open) &&
            (!entry->key || entry->count > !!entry->due_ms))
            return entry->first;
    }
    return checkpoint->mark;
}

static errand_status count_jobs(struct kafka *kafka, const struct survey *survey,
                                errand_handler_info *info) {
    size_t count = survey->standings->len, sampled = 0;
    g_autofree struct sample *samples = g_new(struct sample, count);
    g_autofree struct stretch *heads = g_new(struct stretch, count);
    int64_t now_ms = kafka->settings->now_ms();
    for (size_t i = 0; i < count; i++) {
        const struct standing *standing = survey_at(survey, i);
        struct tally tally = standing_tally(standing, now_ms);
        if (standing->role == ROLE_DELAY) {
            info->delayed += tally.unfinished;
            continue;
        }
        info->ready += tally.unfinished - tally.claimed - tally.retrying;
        info->running += tally.claimed;
        info->delayed += tally.retrying;
        info->done += standing->checkpoint.done;
        samples[sampled] = (struct sample){standing, info, now_ms};
        struct stretch *head = &heads[sampled];
        *head = standing_rest(survey, standing, &samples[sampled++]);
        if (standing->role == ROLE_SOURCE)
            info->lag += MAX(head->to - head->from, 0);
        head->from = MAX(head->from, first_waiting(&standing->checkpoint));
        head->to = MIN(head->to, head->from + SAMPLE);
    }
    return scan_stretches(kafka->cluster, heads, sampled, sample_record);
}

static errand_status describe(struct kafka *kafka, const struct route *route,
                              errand_handler_info *info, struct health *health) {
    *info = (errand_handler_info){.name = route->handler, .queue = route->queue};
    g_auto(scoped_survey) survey = {0};
    g_autoptr(GPtrArray) members = NULL;
    errand_status status = survey_take(kafka, route, &survey);
    if (status || (status = count_jobs(kafka, &survey, info)) || !route->handler ||
        (status = graveyard_count(kafka->graveyard, route, &info->dead)) ||
        (status = admin_group_members(kafka->cluster, route->group, &members)))
        return status;
    info->workers = members->len;
    *health = kafka_health_read(kafka, route->handler, members);
    health_show(health, info);
    if (info->workers == 0) {
        info->ready += info->running;
        info->running = 0;
    }
    return ERRAND_OK;
}

errand_status kafka_stats(struct backend *backend, errand_handler_visitor visit, void *context) {
    g_autoptr(GPtrArray) routes = NULL;
    errand_status status = survey_routes(kafka_of(backend), &routes);
    for (size_t i = 0; !status && i < routes->len; i++) {
        errand_handler_info info;
        struct health health = {0};
        status = describe(kafka_of(backend), routes->pdata[i], &info, &health);
        if (!status && (info.name || info.ready + info.delayed > 0))
            visit(&info, context);
        g_free((char *)health.down);
    }
    return status;
}

struct worker_visit {
    errand_worker_visitor visit;
    void *context;
};

/* Unless the user has set one, a client id is "errand/HOST:PID/START-TIME". */
static gboolean show_worker(void *client_id, void *handlers, void *context) {
    const struct worker_visit *visit = context;
    g_auto(GStrv) parts = g_strsplit(client_id, "/", -1);
    bool ours = g_strv_length(parts) == 3 && strcmp(parts[0], "errand") == 0;
    visit->visit(&(errand_worker_info){.name = ours ? parts[1] : client_id,
                                       .handlers = handlers,
                                       .started_ms = ours ? g_ascii_strtoll(parts[2], NULL, 10) : 0,
                                       .running = ERRAND_COUNT_UNKNOWN},
                 visit->context);
    return false;
}

static int by_text(const void *left, const void *right, void *unused) {
    (void)unused;
    return strcmp(left, right);
}

errand_status kafka_workers(struct backend *backend, errand_worker_visitor visit, void *context) {
    struct kafka *kafka = kafka_of(backend);
    g_autoptr(GPtrArray) routes = NULL;
    g_autoptr(GTree) workers = g_tree_new_full(by_text, NULL, g_free, g_free);
    errand_status status = roster_routes(kafka, &routes);
    for (size_t i = 0; !status && i < routes->len; i++) {
        const struct route *route = routes->pdata[i];
        g_autoptr(GPtrArray) members = NULL;
        status = admin_group_members(kafka->cluster, route->group, &members);
        for (size_t j = 0; !status && j < members->len; j++) {
            const char *others = g_tree_lookup(workers, members->pdata[j]);
            g_tree_replace(workers, g_strdup(members->pdata[j]),
                           others ? g_strjoin(",", others, route->handler, NULL)
                                  : g_strdup(route->handler));
        }
    }
    if (!status)
        g_tree_foreach(workers, show_worker, &(struct worker_visit){visit, context});
    return status;
}
