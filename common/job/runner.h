/* The code behind a handler, as the engine calls it. A call is started, and later completed. */
#pragma once

#include <errand/job.h>

/* One call of a handler. It and its jobs are the runner's until it is complete. */
struct call {
    errand_job **jobs; /* 1 to handler->batch */
    size_t count;
    const struct call_events *events;

    /* Set by the runner if the jobs never got to the handler, which then costs them no attempt. It
     * says why, and the engine frees it. */
    char *unreached;
};

/* What an isolated runner tells the engine, on the loop's thread. */
struct call_events {
    /* The handler is still starting up, which does not count against the jobs' timeout. */
    void (*booting)(struct call *call);
    /* The handler has the jobs. */
    void (*reached)(struct call *call);
    /* Exactly once, even after a stop. It starts no other call before it returns. */
    void (*complete)(struct call *call);
};

struct runner {
    /* Code outside the worker is isolated: both functions are called on the loop's thread, and do
     * not block. Any other code starts on a pool thread, and on many at once. */
    bool is_isolated;
    /* Returns true if the call is over already, and false if `complete` will follow. */
    bool (*start)(struct call *call, void *state);
    /* No call is under way. What cannot end at once holds the loop until it has. */
    void (*destroy)(void *state);
    void *state;
};
