#include "http/gatherer.h"

#include <pthread.h>

struct gatherer {
    struct service *service;
    pthread_mutex_t lock; /* of `lanes`, and each lane's `waiting` */
    GHashTable *lanes;    /* by queue; each has a task that submits until it is empty */
};

struct lane {
    struct gatherer *gatherer;
    char *queue;
    GPtrArray *waiting;
};

struct gatherer *gatherer_create(struct service *service) {
    struct gatherer *gatherer = g_new0(struct gatherer, 1);
    gatherer->service = service;
    gatherer->lanes = g_hash_table_new(g_str_hash, g_str_equal);
    pthread_mutex_init(&gatherer->lock, NULL);
    return gatherer;
}

void gatherer_destroy(struct gatherer *gatherer) {
    if (!gatherer)
        return;
    pthread_mutex_destroy(&gatherer->lock);
    g_hash_table_unref(gatherer->lanes);
    g_free(gatherer);
}

/* What has gathered. If nothing has, it frees the lane and returns NULL. */
static GPtrArray *lane_take(struct lane *lane) {
    struct gatherer *gatherer = lane->gatherer;
    pthread_mutex_lock(&gatherer->lock);
    GPtrArray *taken = lane->waiting;
    if (taken->len > 0)
        lane->waiting = g_ptr_array_new();
    else
        g_hash_table_remove(gatherer->lanes, lane->queue);
    pthread_mutex_unlock(&gatherer->lock);
    if (taken->len > 0)
        return taken;
    g_ptr_array_unref(taken);
    g_free(lane->queue);
    g_free(lane);
    return NULL;
}

static void submit(errand *e, GPtrArray *batch) {
    g_autofree errand_request *requests = g_new(errand_request, batch->len);
    g_autofree errand_id *ids = g_new0(errand_id, batch->len);
    size_t count = 0;
    /* One bad request would refuse them all. */
    for (guint i = 0; i < batch->len; i++) {
        struct gathered *gathered = batch->pdata[i];
        errand_status status = errand_validate_request(e, &gathered->request);
        if (status == ERRAND_OK) {
            batch->pdata[count] = gathered;
            requests[count++] = gathered->request;
        } else {
            gathered->done(gathered, status, NULL);
        }
    }
    if (count == 0)
        return;
    errand_status status = errand_submit_many(e, requests, count, ids);
    g_autofree char *why = status == ERRAND_OK ? NULL : g_strdup(errand_last_error());
    for (size_t i = 0; i < count; i++) {
        struct gathered *gathered = batch->pdata[i];
        bool stored = !why || *ids[i].text;
        gathered->done(gathered, stored ? ERRAND_OK : errand_fail(status, "%s", why), &ids[i]);
    }
}

static errand_status lane_run(void *argument, G_GNUC_UNUSED void **value) {
    struct lane *lane = argument;
    errand *e = lane->gatherer->service->errand;
    for (GPtrArray *batch; (batch = lane_take(lane)); g_ptr_array_unref(batch))
        submit(e, batch);
    return ERRAND_OK;
}

static void lane_refuse(struct lane *lane, errand_status status) {
    for (GPtrArray *batch; (batch = lane_take(lane)); g_ptr_array_unref(batch)) {
        for (guint i = 0; i < batch->len; i++) {
            struct gathered *gathered = batch->pdata[i];
            gathered->done(gathered, status, NULL);
        }
    }
}

void gatherer_add(struct gatherer *gatherer, struct gathered *gathered) {
    pthread_mutex_lock(&gatherer->lock);
    struct lane *lane = g_hash_table_lookup(gatherer->lanes, gathered->request.queue);
    bool is_new = !lane;
    if (is_new) {
        lane = g_new(struct lane, 1);
        *lane = (struct lane){gatherer, g_strdup(gathered->request.queue), g_ptr_array_new()};
        g_hash_table_insert(gatherer->lanes, lane->queue, lane);
    }
    g_ptr_array_add(lane->waiting, gathered);
    pthread_mutex_unlock(&gatherer->lock);
    if (!is_new)
        return;
    errand_status status = errand_executor_submit(
        gatherer->service->submitters, (errand_task){.run = lane_run, .argument = lane}, NULL);
    if (status != ERRAND_OK)
        lane_refuse(lane, status);
}
