#include "backends/kafka/results.h"

#include "backends/kafka/admin.h"
#include "backends/kafka/roster.h"
#include "backends/kafka/topics.h"
#include "backends/kafka/view.h"
#include "backends/kafka/waiting_room.h"
#include "job/clock.h"
#include "job/thread.h"

#include <string.h>

enum {
    BATCH = 256,
    SHORTEST_PAUSE_MS = 50, /* between look-ups; it doubles while no new future comes */
    LONGEST_PAUSE_MS = 1000,
};

struct results {
    struct kafka *kafka;
    uint64_t token;

    pthread_mutex_t setup; /* over the next four; before `lock` */
    struct client *client;
    rd_kafka_queue_t *records;
    pthread_t thread;
    GHashTable *followed; /* queue -> its results topic */
    atomic_bool stopping;

    /* The thread's own. */
    GPtrArray *routes;
    bool routes_are_fresh;  /* it has tried to read them in this round */
    int64_t routes_read_ms; /* steady clock */

    pthread_mutex_t lock;
    struct waiting_room *room;
    int64_t pause_ms, look_up_ms;
};

struct results *kafka_results_create(struct kafka *kafka) {
    struct results *results = g_new(struct results, 1);
    *results = (struct results){
        .kafka = kafka,
        .token = (uint64_t)g_random_int() << 16 ^ g_random_int_range(1, INT32_MAX),
        .setup = PTHREAD_MUTEX_INITIALIZER,
        .followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .routes = g_ptr_array_new(),
        .room = waiting_room_create(),
        .pause_ms = LONGEST_PAUSE_MS,
    };
    return results;
}

static void stop_following(void *queue, void *topic, void *unused) {
    (void)queue, (void)unused;
    rd_kafka_consume_stop(topic, 0);
}

void kafka_results_destroy(struct results *results) {
    if (!results)
        return;
    if (results->client) {
        results->stopping = true;
        rd_kafka_queue_yield(results->records);
        pthread_join(results->thread, NULL);
        g_hash_table_foreach(results->followed, stop_following, NULL);
        rd_kafka_queue_destroy(results->records);
        client_destroy(results->client);
    }
    g_hash_table_destroy(results->followed);
    g_ptr_array_unref(results->routes);
    waiting_room_destroy(results->room);
    g_free(results);
}

uint64_t results_token(const struct results *results) {
    return results->token;
}

static bool are_same_routes(const GPtrArray *these, const GPtrArray *those) {
    bool same = these->len == those->len;
    for (size_t i = 0; same && i < these->len; i++)
        same = ((struct route *)these->pdata[i])->enrolled ==
               ((struct route *)those->pdata[i])->enrolled;
    return same;
}

static errand_status refresh_routes(struct results *results, bool note_change) {
    GPtrArray *routes;
    results->routes_are_fresh = true;
    results->routes_read_ms = clock_steady_ms();
    errand_status status = roster_routes(results->kafka, &routes);
    if (status)
        return status;
    if (note_change && !are_same_routes(routes, results->routes)) {
        pthread_mutex_lock(&results->lock);
        waiting_room_doubt(results->room);
        pthread_mutex_unlock(&results->lock);
    }
    g_ptr_array_unref(results->routes);
    results->routes = routes;
    return ERRAND_OK;
}

/* If the registry cannot tell, any handler's answer is better than none. */
static bool is_main(struct results *results, const char *handler) {
    bool are_old = clock_steady_ms() - results->routes_read_ms > LONGEST_PAUSE_MS;
    if (!results->routes_are_fresh && (are_old || !route_named(results->routes, handler)))
        refresh_routes(results, true);
    const struct route *route = route_named(results->routes, handler);
    return !route || route_is_main(results->routes, route);
}

static void arrive(struct results *results, struct arrival arrival, bool keep, GArray *resolved) {
    if (arrival.state == ERRAND_STATE_DEAD)
        arrival.size = arrival.output ? strlen(arrival.output) : 0;
    pthread_mutex_lock(&results->lock);
    waiting_room_arrive(results->room, arrival, keep, resolved);
    pthread_mutex_unlock(&results->lock);
}

static void take_message(struct results *results, const rd_kafka_message_t *message,
                         GArray *resolved) {
    if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
        rd_kafka_consume_stop(message->rkt, 0);
        rd_kafka_consume_start_queue(message->rkt, 0, RD_KAFKA_OFFSET_BEGINNING, results->records);
    }
    if (message->err)
        return;
    struct record record;
    record_read(&record, message);
    const struct envelope *envelope = &record.envelope;
    errand_state state = ERRAND_STATE_DONE;
    while (errand_state_name(state) && g_strcmp0(errand_state_name(state), envelope->state) != 0)
        state++;
    if (!envelope->id || !envelope->handler || !errand_state_name(state))
        return;
    const char *output = state == ERRAND_STATE_DEAD ? envelope->error : message->payload;
    arrive(results,
           (struct arrival){envelope->id, envelope->handler, state, output, message->len,
                            is_main(results, envelope->handler), envelope->dropped},
           envelope->waiter == results->token, resolved);
}

static void read_results(struct results *results, int wait_ms, GArray *resolved) {
    rd_kafka_message_t *messages[BATCH];
    ssize_t count = scan_next_batch(results->records, wait_ms, messages, BATCH);
    for (ssize_t i = 0; i < count; i++) {
        take_message(results, messages[i], resolved);
        rd_kafka_message_destroy(messages[i]);
    }
}

/* Where a look-up has seen a job. */
struct sighting {
    char *queue;
    GPtrArray *handlers;
};

static void sighting_destroy(void *argument) {
    struct sighting *sighting = argument;
    g_free(sighting->queue);
    g_ptr_array_unref(sighting->handlers);
    g_free(sighting);
}

struct looking {
    struct results *results;
    GHashTable *sightings; /* by id */
    GArray *resolved;
};

static void note_sighting(struct looking *looking, const errand_job_info *job) {
    struct sighting *sighting = g_hash_table_lookup(looking->sightings, job->id);
    if (!sighting) {
        sighting = g_new(struct sighting, 1);
        *sighting = (struct sighting){g_strdup(job->queue), g_ptr_array_new_with_free_func(g_free)};
        g_hash_table_insert(looking->sightings, g_strdup(job->id), sighting);
    }
    if (job->handler)
        g_ptr_array_add(sighting->handlers, g_strdup(job->handler));
}

static errand_status take_view(struct view *view, void *context) {
    struct looking *looking = context;
    const errand_job_info *job = &view->info;
    note_sighting(looking, job);
    if (job->state < ERRAND_STATE_DONE)
        return job->handler ? results_follow(looking->results, job->queue) : ERRAND_OK;
    const char *output = job->state == ERRAND_STATE_DEAD ? job->error : job->result;
    arrive(looking->results,
           (struct arrival){job->id, job->handler, job->state, output, job->result_size,
                            is_main(looking->results, job->handler), job->result_is_dropped},
           false, looking->resolved);
    return ERRAND_OK;
}

/* A job from the outbox may reach its queue at any moment, even in the middle of a look-up. */
static void report_absences(struct looking *looking, const char *id) {
    struct results *results = looking->results;
    bool may_be_in_outbox = results->kafka->settings->kafka.outbox;
    const struct sighting *sighting = g_hash_table_lookup(looking->sightings, id);
    if (!sighting && !may_be_in_outbox)
        arrive(results, (struct arrival){.id = id}, false, looking->resolved);
    for (size_t i = 0; sighting && i < results->routes->len; i++) {
        const struct route *route = results->routes->pdata[i];
        bool has_its_queue = strcmp(route->queue, sighting->queue) == 0 && !route->foreign;
        if ((has_its_queue && may_be_in_outbox) ||
            g_ptr_array_find_with_equal_func(sighting->handlers, route->handler, g_str_equal, NULL))
            continue;
        arrive(results,
               (struct arrival){id, route->handler,
                                .is_main = has_its_queue && route_is_main(results->routes, route)},
               false, looking->resolved);
    }
}

/* While the cluster cannot be reached, the futures go on waiting. */
static void look_up(struct results *results, const GArray *ids, GArray *resolved) {
    g_autoptr(GHashTable) sightings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, sighting_destroy);
    errand_filter filter = {.ids = (const errand_id *)ids->data, .id_count = ids->len};
    struct looking looking = {results, sightings, resolved};
    if (views_look_up(results->kafka, &filter, take_view, &looking))
        return;
    for (size_t i = 0; i < ids->len; i++)
        report_absences(&looking, filter.ids[i].text);
}

/* Returns how long until the next time. */
static int64_t look_up_if_due(struct results *results, GArray *resolved) {
    int64_t start_ms = clock_steady_ms();
    pthread_mutex_lock(&results->lock);
    int64_t wait_ms = results->look_up_ms - start_ms;
    if (wait_ms > 0) {
        pthread_mutex_unlock(&results->lock);
        return wait_ms;
    }
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(errand_id));
    bool has_lingerer = waiting_room_sweep(results->room, results->routes, ids);
    results->look_up_ms = INT64_MAX;
    pthread_mutex_unlock(&results->lock);
    if ((has_lingerer || ids->len > 0) && !refresh_routes(results, true) && ids->len > 0)
        look_up(results, ids, resolved);
    int64_t end_ms = clock_steady_ms();
    pthread_mutex_lock(&results->lock);
    results->look_up_ms =
        MIN(results->look_up_ms, end_ms + MAX(results->pause_ms, 4 * (end_ms - start_ms)));
    results->pause_ms = MIN(2 * results->pause_ms, LONGEST_PAUSE_MS);
    pthread_mutex_unlock(&results->lock);
    return 0;
}

static void *run(void *argument) {
    struct results *results = argument;
    refresh_routes(results, false);
    while (!results->stopping) {
        results->routes_are_fresh = false;
        GArray *resolved = outcomes_create();
        int64_t wait_ms = look_up_if_due(results, resolved);
        read_results(results, (int)MIN(wait_ms, SHORTEST_PAUSE_MS), resolved);
        outcomes_deliver(resolved);
    }
    return NULL;
}

/* With `setup` held. */
static errand_status start(struct results *results) {
    if (results->client)
        return ERRAND_OK;
    struct kafka *kafka = results->kafka;
    rd_kafka_conf_t *conf = properties_create(kafka->settings, CLIENT_WATCHER, 0);
    errand_status status =
        client_create(kafka->cluster, CLIENT_WATCHER, conf, NULL, &results->client);
    if (status)
        return status;
    results->records = rd_kafka_queue_new(results->client->rk);
    if ((status = thread_create(&results->thread, "errand-watch", run, results))) {
        rd_kafka_queue_destroy(results->records);
        g_clear_pointer(&results->client, client_destroy);
    }
    return status;
}

static errand_status start_following(struct results *results, const char *queue) {
    struct cluster *cluster = results->kafka->cluster;
    g_autofree char *name = results_topic_name(results->kafka->settings, queue);
    g_autoptr(rd_kafka_topic_partition_list_t) ends = NULL;
    errand_status status = start(results);
    if (status ||
        (status = topics_ensure(cluster, &(struct topic_need){name, TOPIC_COPIES, 1, false}, 1)) ||
        (status = admin_topic_offsets(cluster, name, RD_KAFKA_OFFSET_END, &ends)))
        return status;
    rd_kafka_topic_t *topic = client_topic(results->client, name);
    rd_kafka_consume_start_queue(topic, 0, ends->cnt ? ends->elems[0].offset : 0, results->records);
    g_hash_table_insert(results->followed, g_strdup(queue), topic);
    return ERRAND_OK;
}

errand_status results_follow(struct results *results, const char *queue) {
    pthread_mutex_lock(&results->setup);
    bool following = g_hash_table_contains(results->followed, queue);
    errand_status status = following ? ERRAND_OK : start_following(results, queue);
    pthread_mutex_unlock(&results->setup);
    return status;
}

uint64_t results_era(struct results *results) {
    pthread_mutex_lock(&results->lock);
    uint64_t era = waiting_room_era(results->room);
    pthread_mutex_unlock(&results->lock);
    return era;
}

void results_expect(struct results *results, const struct submission *submission, uint64_t era) {
    pthread_mutex_lock(&results->lock);
    for (size_t i = 0; i < submission->count; i++)
        if (submission->requests[i].awaited && *submission->ids[i].text)
            waiting_room_expect(results->room, submission->ids[i].text, era);
    pthread_mutex_unlock(&results->lock);
}

errand_status kafka_watch(struct backend *backend, const char *handler, const errand_id *ids,
                          size_t count, errand_future *const *futures) {
    struct results *results = kafka_of(backend)->results;
    pthread_mutex_lock(&results->setup);
    errand_status status = start(results);
    pthread_mutex_unlock(&results->setup);
    if (status)
        return status;
    GArray *resolved = outcomes_create();
    pthread_mutex_lock(&results->lock);
    for (size_t i = 0; i < count; i++) {
        if (!waiting_room_wait(results->room, ids[i].text, handler, futures[i], resolved)) {
            results->look_up_ms = 0;
            results->pause_ms = SHORTEST_PAUSE_MS;
        }
    }
    pthread_mutex_unlock(&results->lock);
    outcomes_deliver(resolved);
    return ERRAND_OK;
}
