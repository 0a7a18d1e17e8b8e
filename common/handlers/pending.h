/* The jobs of one call that have no outcome yet. Replies may come in any order. */
#pragma once

#include <errand/job.h>

#include <glib.h>

struct pending {
    size_t count;
    errand_job **jobs;  /* the first `count` are the ones */
    errand_job *single; /* `jobs` points here if there is only one */
    GHashTable *places; /* id -> index + 1; built when a reply first comes out of order */
};

void pending_init(struct pending *pending, errand_job *const *jobs, size_t count);
/* Leaves it empty. */
void pending_finish(struct pending *pending);

errand_job *pending_find(struct pending *pending, const char *id); /* or NULL */
void pending_remove(struct pending *pending, errand_job *job);

/* Has `interrupt` called if a job should stop before it is removed. */
void pending_on_stop(struct pending *pending, void (*interrupt)(void *context), void *context);

/* Retries them all. If some were asked to stop, the others are blameless and spend no attempt. */
void pending_retry(struct pending *pending, const char *error);
