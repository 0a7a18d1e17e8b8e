#include "handlers/pending.h"

#include <string.h>

/* The jobs are kept in reverse, so that a reply in order is for the last one. */
void pending_init(struct pending *pending, errand_job *const *jobs, size_t count) {
    *pending = (struct pending){.count = count};
    pending->jobs = count == 1 ? &pending->single : g_new(errand_job *, count);
    for (size_t i = 0; i < count; i++)
        pending->jobs[i] = jobs[count - 1 - i];
}

void pending_finish(struct pending *pending) {
    g_clear_pointer(&pending->places, g_hash_table_unref);
    if (pending->jobs != &pending->single)
        g_free(pending->jobs);
    *pending = (struct pending){0};
}

static void note_place(struct pending *pending, size_t index) {
    g_hash_table_replace(pending->places, (char *)errand_job_id(pending->jobs[index]),
                         GSIZE_TO_POINTER(index + 1));
}

/* The index plus one, or 0. */
static size_t place_of(struct pending *pending, const char *id) {
    if (pending->count > 0 && strcmp(errand_job_id(pending->jobs[pending->count - 1]), id) == 0)
        return pending->count;
    if (!pending->places)
        pending->places = g_hash_table_new(g_str_hash, g_str_equal);
    /* It is incomplete at first, and later if a replayed job shares the call with its original. */
    if (!g_hash_table_contains(pending->places, id))
        for (size_t i = 0; i < pending->count; i++)
            note_place(pending, i);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(pending->places, id));
}

errand_job *pending_find(struct pending *pending, const char *id) {
    size_t place = place_of(pending, id);
    return place ? pending->jobs[place - 1] : NULL;
}

void pending_remove(struct pending *pending, errand_job *job) {
    errand_job_on_stop(job, NULL, NULL);
    size_t index = place_of(pending, errand_job_id(job)) - 1;
    pending->jobs[index] = pending->jobs[--pending->count];
    if (!pending->places)
        return;
    g_hash_table_remove(pending->places, errand_job_id(job));
    if (index < pending->count)
        note_place(pending, index);
}

void pending_on_stop(struct pending *pending, void (*interrupt)(void *context), void *context) {
    for (size_t i = 0; i < pending->count; i++)
        errand_job_on_stop(pending->jobs[i], interrupt, context);
}

void pending_retry(struct pending *pending, const char *error) {
    bool any_stopped = false;
    for (size_t i = 0; i < pending->count; i++)
        any_stopped |= errand_job_should_stop(pending->jobs[i]);
    for (size_t i = 0; i < pending->count; i++) {
        errand_job *job = pending->jobs[i];
        if (any_stopped && !errand_job_should_stop(job))
            errand_job_postpone(job, 0);
        else
            errand_job_retry(job, "%s", error);
    }
}
