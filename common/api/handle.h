/* What stands behind the public `errand *`. */
#pragma once

#include "engine/engine.h"
#include "job/reporter.h"

#include <pthread.h>

struct errand {
    struct settings *settings; /* as it was opened with */
    struct engine *engine;
    struct backend *backend;
    struct outbox *outbox;     /* or NULL */
    struct reporter *reporter; /* or NULL */
    unsigned forks;            /* how many the process had been through when it was opened */
    atomic_bool stopped;

    pthread_mutex_t reload_lock; /* guards the rest once it has started */
    GPtrArray *generations;      /* the settings of the opening and of each reload */
    GPtrArray *registered;       /* the latest settings of each handler that it runs */
    bool runs_all_configured;    /* so a reload adds and drops handlers */
};

/* Fails for NULL, and after a fork, which leaves the threads and locks with the parent. */
errand_status handle_check(const errand *e);
