/* What happens to jobs and workers. The library prints nothing; it tells a listener. */
#ifndef ERRAND_EVENT_H
#define ERRAND_EVENT_H

typedef enum errand_level {
    ERRAND_LEVEL_DEBUG, /* every success */
    ERRAND_LEVEL_INFO,
    ERRAND_LEVEL_WARNING,
    ERRAND_LEVEL_ERROR,
} errand_level;

typedef struct errand_event {
    errand_level level;
    const char *name;        /* "done", "retry", "dead", "cancelled", "released", "store", ... */
    const char *handler;     /* or NULL */
    const char *id;          /* or NULL */
    int attempt;             /* or 0 */
    const char *traceparent; /* or NULL */
    const char *message;     /* may quote a handler's error, so escape it before display */
} errand_event;

/* Called on a thread of errand's, one event at a time, and must not call errand. One that blocks
 * holds up no job, but loses events once 2 MB of them wait. */
typedef void (*errand_listener)(const errand_event *event, void *context);

#endif
