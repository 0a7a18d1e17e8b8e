/* For --wait in a durable mode: says why the wait goes on, by asking the store now and then. It
 * tells of each retry, and of a handler that is down, paused or without a worker. In memory mode
 * the engine is in this process, and logs all that itself. */
#pragma once

#include "output.h"

struct watched {
    struct receipt receipt;
    errand_future *future;

    /* What the news knows of it; zero at first. */
    int retries_told;
    bool has_finished;
};

struct news;

struct news *news_create(errand *e, const struct options *options);
void news_destroy(struct news *news);

/* Whether it is time to ask again. */
bool news_is_due(const struct news *news);

/* Whether a job that has just finished may have had a retry that is still untold. */
bool news_is_owed(const struct news *news, const struct watched *job);

/* A store that does not answer is no failure: the wait itself goes on. */
void news_tell(struct news *news, struct watched *const *jobs, size_t count);
