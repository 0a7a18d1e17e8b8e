/* A checked configuration as plain data. A reload makes a new one beside it. */
#pragma once

#include <errand/event.h>
#include <errand/executor.h>

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum mode { MODE_MEMORY, MODE_SQLITE, MODE_KAFKA, MODE_COUNT };
enum durability { DURABILITY_POWER, DURABILITY_PROCESS };
enum start { START_OLDEST, START_NOW };

/* HANDLER_FUNCTION: the config names no code, so the application registers a function. */
enum handler_kind {
    HANDLER_FUNCTION,
    HANDLER_PLUGIN,
    HANDLER_COMMAND,
    HANDLER_PROCESS,
    HANDLER_URL,
};

struct rate {
    int64_t count; /* 0: no limit */
    int64_t per_ms;
};

struct executor_settings {
    char *name;
    errand_executor_options options;
    int64_t queue_bytes; /* memory mode: of the payloads of its unfinished jobs */
    bool rejection_is_set;
    bool is_written;  /* the config names it, so it takes that name for the whole process */
    bool is_borrowed; /* the application registered it, and `options` holds only its sizes */
};

struct resource_settings {
    char *name;
    int limit;
};

struct handler_settings {
    char *name;
    char *queue; /* never NULL: its own name, unless it names a queue */
    char *topic; /* Kafka: an existing topic to read instead; or NULL */
    enum start start;
    const struct executor_settings *executor; /* never NULL */
    const struct resource_settings *uses;     /* or NULL */
    enum handler_kind kind;
    char **argv;             /* command, process */
    char *directory;         /* where those run; NULL: the working directory */
    char **hidden_variables; /* that those must not inherit; ends with NULL, or is NULL */
    char *plugin;
    char *url;
    char **headers; /* of a url: "Name: value", ending with NULL; or NULL. The values are secrets */
    GBytes *signing_key; /* of a url; or NULL */
    int max_attempts;
    int64_t backoff_initial_ms, backoff_max_ms;
    int64_t timeout_ms; /* 0: none */
    int batch;          /* jobs in one call, at least 1 */
    int concurrency;    /* calls at once in this process; 0: as many as the executor has threads */
    struct rate rate;
};

struct schedule_settings {
    char *name;
    char *queue;
    char *payload;     /* never NULL */
    struct cron *cron; /* with its zone; NULL if the schedule is an interval */
    int64_t every_ms;
    bool overlap;
    bool is_from_file;
};

struct kafka_settings {
    char *brokers;
    char *prefix;
    int partitions;         /* of the queue topics that errand creates */
    bool outbox;            /* submit to the file `db`, from which a worker relays */
    GHashTable *properties; /* librdkafka name -> value */
};

struct settings {
    enum mode mode;
    char *db;
    bool share_db; /* errand may add its tables to a file that holds an application's */
    enum durability durability;
    _Atomic int64_t keep_ms, await_termination_ms; /* a reload may change these two */
    struct kafka_settings kafka;
    uint32_t identity[2]; /* tells a later run of the same config file; see config/identity.h */

    /* Arrays of pointers to the structs above. There is always an executor named "default". */
    GPtrArray *executors, *resources, *handlers, *schedules;

    errand_listener listener; /* or NULL */
    void *listener_context;
    errand_level listener_level;

    int64_t (*now_ms)(void); /* the wall clock, which tests replace */
};

/* Its size, as a number even if it has no limit. */
int executor_threads(const struct executor_settings *executor);

/* NULL if there is none of that name. */
struct handler_settings *settings_handler(const struct settings *settings, const char *name);
