#include "config/table.h"

#include "job/names.h"

#include <stddef.h>
#include <string.h>

enum {
    THREADS_MAX = 10000,
    MILLION = 1000000,
};

const struct scope_info scopes[SCOPE_COUNT] = {
    [SCOPE_TOP] = {"", ""},
    [SCOPE_PROPERTY] = {"kafka.properties", "property"},
    [SCOPE_EXECUTOR] = {"executors", "executor"},
    [SCOPE_RESOURCE] = {"resources", "resource"},
    [SCOPE_HANDLER] = {"handlers", "handler"},
    [SCOPE_SCHEDULE] = {"schedules", "schedule"},
};

/* Each in the order of its enum. */
static const char *const durabilities[] = {"power", "process", NULL};
static const char *const starts[] = {"oldest", "now", NULL};
static const char *const presets[] = {"pool", "cached", "thread-per-task", "synchronous", NULL};
static const char *const rejections[] = {"abort",          "caller-runs", "discard",
                                         "discard-oldest", "block",       NULL};

#define ROW(in, name, of_type, at) .scope = (in), .key = (name), .type = (of_type), .offset = (at)
#define TOP(name, type, field) ROW(SCOPE_TOP, name, type, offsetof(struct settings, field))
#define EXECUTOR(name, type, field)                                                                \
    ROW(SCOPE_EXECUTOR, name, type, offsetof(struct executor_settings, options.field))
#define HANDLER(name, type, field)                                                                 \
    ROW(SCOPE_HANDLER, name, type, offsetof(struct handler_settings, field))
#define SCHEDULE(name, type, field)                                                                \
    ROW(SCOPE_SCHEDULE, name, type, offsetof(struct schedule_settings, field))

const struct setting setting_table[] = {
    {TOP("mode", TYPE_CHOICE, mode), .fallback = "sqlite", .choices = mode_names,
     .variable = "ERRAND_MODE"},
    {TOP("db", TYPE_PATH, db), .fallback = "errand.db", .variable = "ERRAND_DB"},
    {TOP("share-db", TYPE_BOOLEAN, share_db), .fallback = "false", .variable = "ERRAND_SHARE_DB"},
    {TOP("durability", TYPE_CHOICE, durability), .fallback = "power", .choices = durabilities,
     .variable = "ERRAND_DURABILITY"},
    {TOP("keep", TYPE_DURATION, keep_ms), .fallback = "7d", .variable = "ERRAND_KEEP"},
    {TOP("await-termination", TYPE_DURATION, await_termination_ms), .fallback = "30s",
     .variable = "ERRAND_AWAIT_TERMINATION"},

    {TOP("kafka.brokers", TYPE_BROKERS, kafka.brokers), .fallback = "localhost:9092",
     .variable = "ERRAND_BROKERS"},
    {TOP("kafka.prefix", TYPE_TOPIC, kafka.prefix), .fallback = "errand.",
     .variable = "ERRAND_KAFKA_PREFIX"},
    {TOP("kafka.partitions", TYPE_INTEGER, kafka.partitions), .fallback = "8", .min = 1,
     .max = 10000, .variable = "ERRAND_KAFKA_PARTITIONS"},
    {TOP("kafka.outbox", TYPE_BOOLEAN, kafka.outbox), .fallback = "false",
     .variable = "ERRAND_KAFKA_OUTBOX"},
    {ROW(SCOPE_PROPERTY, "", TYPE_TEXT, NO_FIELD)},

    {ROW(SCOPE_TOP, "http.address", TYPE_WORD, NO_FIELD), .variable = "ERRAND_HTTP_ADDRESS"},
    {ROW(SCOPE_TOP, "http.token", TYPE_WORD, NO_FIELD), .variable = "ERRAND_HTTP_TOKEN",
     .is_secret = true},

    {ROW(SCOPE_EXECUTOR, "queue-bytes", TYPE_BYTES,
         offsetof(struct executor_settings, queue_bytes)),
     .fallback = "256MB"},
    /* The executor library has these defaults. */
    {ROW(SCOPE_EXECUTOR, "strategy", TYPE_CHOICE, NO_FIELD), .fallback = "pool",
     .choices = presets},
    {EXECUTOR("core-pool-size", TYPE_INTEGER, core_pool_size), .max = THREADS_MAX},
    {EXECUTOR("max-pool-size", TYPE_INTEGER, max_pool_size), .min = 1, .max = THREADS_MAX},
    {EXECUTOR("queue-capacity", TYPE_CAPACITY, queue_capacity), .max = G_MAXINT},
    {EXECUTOR("keep-alive", TYPE_DURATION, keep_alive_ms)},
    {EXECUTOR("allow-core-thread-timeout", TYPE_BOOLEAN, allow_core_thread_timeout)},
    {EXECUTOR("prestart", TYPE_BOOLEAN, prestart)},
    {EXECUTOR("grow-first", TYPE_BOOLEAN, grow_first)},
    {EXECUTOR("rejection", TYPE_CHOICE, rejection), .choices = rejections},
    {EXECUTOR("block-timeout", TYPE_DURATION, block_timeout_ms)},
    {EXECUTOR("thread-name-prefix", TYPE_TEXT, thread_name_prefix)},

    {ROW(SCOPE_RESOURCE, "", TYPE_INTEGER, offsetof(struct resource_settings, limit)), .min = 1,
     .max = MILLION},

    {HANDLER("queue", TYPE_NAME, queue), .rivals = RIVALS_SOURCE},
    {HANDLER("topic", TYPE_TOPIC, topic), .rivals = RIVALS_SOURCE},
    {HANDLER("start", TYPE_CHOICE, start), .fallback = "oldest", .choices = starts},
    {HANDLER("command", TYPE_ARGV, argv), .rivals = RIVALS_CODE},
    {HANDLER("process", TYPE_ARGV, argv), .rivals = RIVALS_CODE},
    {HANDLER("plugin", TYPE_PATH, plugin), .rivals = RIVALS_CODE},
    {HANDLER("url", TYPE_URL, url), .rivals = RIVALS_CODE},
    {ROW(SCOPE_HANDLER, "headers", TYPE_HEADER, NO_FIELD), .is_secret = true},
    {HANDLER("signing-secret", TYPE_SIGNING_KEY, signing_key), .is_secret = true},
    {HANDLER("directory", TYPE_PATH, directory)},
    {ROW(SCOPE_HANDLER, "executor", TYPE_NAME, NO_FIELD), .fallback = "default"},
    {ROW(SCOPE_HANDLER, "uses", TYPE_NAME, NO_FIELD)},
    {HANDLER("max-attempts", TYPE_INTEGER, max_attempts), .min = 1, .max = MILLION},
    {HANDLER("backoff.initial", TYPE_DURATION, backoff_initial_ms), .fallback = "1s"},
    {HANDLER("backoff.max", TYPE_DURATION, backoff_max_ms), .fallback = "1h"},
    {HANDLER("timeout", TYPE_DURATION, timeout_ms)},
    {HANDLER("batch", TYPE_INTEGER, batch), .fallback = "1", .min = 1, .max = 10000},
    {HANDLER("concurrency", TYPE_INTEGER, concurrency), .min = 1, .max = THREADS_MAX},
    {HANDLER("rate", TYPE_RATE, rate)},

    {ROW(SCOPE_SCHEDULE, "cron", TYPE_WORD, NO_FIELD), .rivals = RIVALS_TIMING},
    {SCHEDULE("every", TYPE_DURATION, every_ms), .min = 1, .rivals = RIVALS_TIMING},
    {ROW(SCOPE_SCHEDULE, "zone", TYPE_WORD, NO_FIELD), .fallback = "UTC"},
    {SCHEDULE("queue", TYPE_NAME, queue)},
    {SCHEDULE("overlap", TYPE_BOOLEAN, overlap), .fallback = "false"},
    {SCHEDULE("payload", TYPE_TEXT, payload), .fallback = ""},
    {0},
};

const struct setting *setting_find(enum scope scope, const char *key) {
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (setting->scope == scope && strcmp(setting->key, key) == 0)
            return setting;
    return NULL;
}
