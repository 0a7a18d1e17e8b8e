/* An operator's actions. A log cannot be edited, so jobs that are to run again are copied to their
 * handler's ready topic, and dead ones are crossed out with tombstones. */
#include "backends/kafka/admin.h"
#include "backends/kafka/roster.h"
#include "backends/kafka/view.h"

enum {
    BATCH_JOBS = 10000,
    BATCH_BYTES = 8 << 20,
};

struct editing {
    struct kafka *kafka;
    errand_action action;
    const errand_filter *filter;
    int64_t count;
    GArray *copies, *tombstones; /* of struct parcel */
    GPtrArray *owned;
    size_t bytes;
};

static void *own(struct editing *editing, void *allocation) {
    g_ptr_array_add(editing->owned, allocation);
    return allocation;
}

static void discard_headers(void *parcel) {
    g_clear_pointer(&((struct parcel *)parcel)->headers, rd_kafka_headers_destroy);
}

static GArray *parcels_create(void) {
    GArray *parcels = g_array_new(false, false, sizeof(struct parcel));
    g_array_set_clear_func(parcels, discard_headers);
    return parcels;
}

static errand_status ship(struct editing *editing, GArray *parcels) {
    errand_status status =
        sender_ship_parcels(editing->kafka->sender, (struct parcel *)parcels->data, parcels->len);
    g_array_set_size(parcels, 0);
    return status;
}

/* The copies go first: a failure in between leaves a job twice, never not at all. */
static errand_status flush(struct editing *editing) {
    errand_status status = ship(editing, editing->copies);
    status = status ? status : ship(editing, editing->tombstones);
    g_ptr_array_set_size(editing->owned, 0);
    editing->bytes = 0;
    return status;
}

static void add_copy(struct editing *editing, const struct view *view) {
    const errand_job_info *job = &view->info;
    struct parcel parcel = {
        .topic = own(editing, g_strdup(view->route->topics[ROLE_READY])),
        .partition = RD_KAFKA_PARTITION_UA,
        .key = own(editing, g_strdup(job->key)),
        .value = job->size ? own(editing, g_memdup2(job->payload, job->size)) : "",
        .size = job->size,
        .headers = envelope_write(&(struct envelope){.id = job->id,
                                                     .traceparent = job->traceparent,
                                                     .tracestate = job->tracestate,
                                                     .created_ms = job->created_ms}),
    };
    g_array_append_val(editing->copies, parcel);
    editing->bytes += job->size;
}

static void add_tombstone(struct editing *editing, const struct view *view) {
    bool deleting = editing->action == ERRAND_ACTION_DELETE;
    struct parcel parcel = {
        .topic = own(editing, g_strdup(view->route->dead)),
        .key = own(editing, g_strdup(view->grave_key)),
        .headers = envelope_write(&(struct envelope){
            .id = view->info.id, .state = deleting ? STATE_DELETED : STATE_RETRIED}),
    };
    g_array_append_val(editing->tombstones, parcel);
}

static errand_status refuse(errand_action action, errand_state state) {
    return errand_fail(
        ERRAND_UNSUPPORTED, "kafka mode can %s only dead jobs; for a %s job it needs sqlite mode",
        action == ERRAND_ACTION_DELETE ? "delete" : "retry", errand_state_name(state));
}

/* What SQLite could do with a job in this state, and Kafka cannot. */
static bool is_beyond_kafka(errand_action action, errand_state state) {
    if (action == ERRAND_ACTION_DELETE)
        return state == ERRAND_STATE_READY || state == ERRAND_STATE_DELAYED ||
               state == ERRAND_STATE_DONE;
    return action == ERRAND_ACTION_RETRY && state == ERRAND_STATE_DELAYED;
}

static errand_status check(struct view *view, void *context) {
    const struct editing *editing = context;
    if (is_beyond_kafka(editing->action, view->info.state))
        return refuse(editing->action, view->info.state);
    return ERRAND_OK;
}

static errand_status edit(struct view *view, void *context) {
    struct editing *editing = context;
    bool dead = view->info.state == ERRAND_STATE_DEAD;
    if (!dead &&
        !(editing->action == ERRAND_ACTION_REPLAY && view->info.state == ERRAND_STATE_DONE))
        return ERRAND_OK;
    editing->count++;
    if (editing->filter->dry_run)
        return ERRAND_OK;
    if (editing->action != ERRAND_ACTION_DELETE)
        add_copy(editing, view);
    if (dead)
        add_tombstone(editing, view);
    bool full = editing->count % BATCH_JOBS == 0 || editing->bytes >= BATCH_BYTES;
    return full ? flush(editing) : ERRAND_OK;
}

static errand_status edit_all(struct editing *editing, errand_state state) {
    errand_filter filter = *editing->filter;
    if (filter.state && filter.state != state)
        return ERRAND_OK;
    filter.state = state;
    filter.after = NULL;
    filter.limit = SIZE_MAX;
    return views_list(editing->kafka, &filter, edit, editing, &(errand_page){0});
}

static errand_status edit_jobs(struct editing *editing) {
    const errand_filter *filter = editing->filter;
    if (is_beyond_kafka(editing->action, filter->state))
        return refuse(editing->action, filter->state);
    errand_status status = ERRAND_OK;
    if (filter->id_count > 0) {
        status = views_look_up(editing->kafka, filter, edit, editing);
        if (!status && editing->count == 0)
            status = views_look_up(editing->kafka, filter, check, editing);
    } else {
        if (editing->action == ERRAND_ACTION_REPLAY)
            status = edit_all(editing, ERRAND_STATE_DONE);
        status = status ? status : edit_all(editing, ERRAND_STATE_DEAD);
    }
    return status ? status : flush(editing);
}

/* The registry comes last, so that a forget that fails half way can be run again. */
static errand_status forget(struct kafka *kafka, const struct route *route, bool dry_run) {
    g_autoptr(GPtrArray) members = NULL;
    errand_status status = admin_group_members(kafka->cluster, route->group, &members);
    if (!status && members->len > 0)
        return errand_fail(ERRAND_REJECTED, "handler %s still has a worker; stop it first",
                           route->handler);
    if (status || dry_run || (status = admin_delete_group(kafka->cluster, route->group)))
        return status;
    const char *topics[] = {route->topics[ROLE_READY], route->topics[ROLE_DELAY], route->dead};
    for (size_t i = 0; !status && i < G_N_ELEMENTS(topics); i++)
        status = admin_delete_topic(kafka->cluster, topics[i]);
    return status ? status : roster_forget(kafka, route);
}

errand_status kafka_control(struct backend *backend, errand_action action,
                            const errand_filter *filter, int64_t *count) {
    struct kafka *kafka = kafka_of(backend);
    g_autoptr(GPtrArray) routes = NULL;
    errand_status status = roster_routes(kafka, &routes);
    if (status)
        return status;
    const struct route *route = filter->handler ? route_named(routes, filter->handler) : NULL;
    if (filter->handler && !route)
        return errand_fail(ERRAND_NOT_FOUND, "no worker has ever run a handler named %s here",
                           filter->handler);
    if (action == ERRAND_ACTION_FORGET) {
        *count = route && route_matches(route, filter);
        return *count ? forget(kafka, route, filter->dry_run) : ERRAND_OK;
    }
    g_autoptr(GArray) copies = parcels_create();
    g_autoptr(GArray) tombstones = parcels_create();
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    struct editing editing = {kafka, action, filter, 0, copies, tombstones, owned, 0};
    status = edit_jobs(&editing);
    *count = editing.count;
    return status;
}
