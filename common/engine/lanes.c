#include "engine/lanes.h"

#include <string.h>

/* Exists while a job of its key is ready or running, or while it is closed. */
struct lane {
    struct job_list waiting;
    bool closed;
    char key[];
};

void lanes_init(struct lanes *lanes) {
    lanes->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    lanes->closed = g_ptr_array_new();
}

void lanes_finish(struct lanes *lanes) {
    g_hash_table_unref(lanes->by_key);
    g_ptr_array_unref(lanes->closed);
}

static struct lane *add_lane(struct lanes *lanes, const char *key) {
    size_t size = strlen(key) + 1;
    struct lane *lane = g_malloc(sizeof *lane + size);
    *lane = (struct lane){0};
    memcpy(lane->key, key, size);
    g_hash_table_insert(lanes->by_key, lane->key, lane);
    return lane;
}

void lanes_enter(struct lanes *lanes, errand_job *job, struct job_list *ready,
                 struct job_list *released) {
    struct lane *lane =
        job->submitted.key ? g_hash_table_lookup(lanes->by_key, job->submitted.key) : NULL;
    job->attempt.lane = NULL;
    if (lane) {
        job_list_push(lane->closed ? released : &lane->waiting, job);
        return;
    }
    if (job->submitted.key)
        job->attempt.lane = add_lane(lanes, job->submitted.key);
    job_list_push(ready, job);
}

void lanes_leave(struct lanes *lanes, errand_job *job, struct job_list *ready,
                 struct job_list *released) {
    struct lane *lane = g_steal_pointer(&job->attempt.lane);
    if (!lane)
        return;
    if (!verdict_is_final(&job->attempt.verdict)) {
        lane->closed = true;
        g_ptr_array_add(lanes->closed, lane);
        job_list_append(released, &lane->waiting);
        return;
    }
    errand_job *next = job_list_pop(&lane->waiting);
    if (!next) {
        g_hash_table_remove(lanes->by_key, lane->key);
        return;
    }
    next->attempt.lane = lane;
    job_list_push(ready, next);
}

void lanes_recall(struct lanes *lanes, bool (*is_unwanted)(const errand_job *, void *context),
                  void *context, struct job_list *released) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lanes->by_key);
    for (struct lane *lane; g_hash_table_iter_next(&iterator, NULL, (void **)&lane);) {
        struct job_list kept = {0};
        while (lane->waiting.first && !is_unwanted(lane->waiting.first, context))
            job_list_push(&kept, job_list_pop(&lane->waiting));
        job_list_append(released, &lane->waiting);
        lane->waiting = kept;
    }
}

void lanes_reopen(struct lanes *lanes) {
    for (guint i = 0; i < lanes->closed->len; i++) {
        const struct lane *lane = lanes->closed->pdata[i];
        g_hash_table_remove(lanes->by_key, lane->key);
    }
    g_ptr_array_set_size(lanes->closed, 0);
}
