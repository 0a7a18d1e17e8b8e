/* What stands behind the public `errand *`. */
#pragma once

#include "engine/engine.h"

struct errand {
    struct settings *settings;
    struct engine *engine;
    struct backend *backend;
    struct outbox *outbox; /* or NULL */
    unsigned forks;        /* how many the process had been through when it was opened */
    atomic_bool stopped;
};

/* Fails for NULL, and after a fork, which leaves the threads and locks with the parent. */
errand_status handle_check(const errand *e);
