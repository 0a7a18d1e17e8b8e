#include "backends/kafka/properties.h"

#include "backends/kafka/record.h"

#include <string.h>

enum {
    CONSUMERS = CLIENT_WORKER | CLIENT_READER | CLIENT_WATCHER,
    ALL = CLIENT_PRODUCER | CLIENT_INQUIRER | CONSUMERS,
    SESSION_TIMEOUT_MAX_MS = 25000,
};

static const struct preset {
    unsigned kinds;
    const char *name, *value;
} defaults[] = {
    {ALL, "socket.nagle.disable", "true"},
    {ALL, "socket.keepalive.enable", "true"},
    {ALL, "reconnect.backoff.ms", "20"},
    {ALL, "reconnect.backoff.max.ms", "1000"},
    {ALL, "topic.metadata.refresh.fast.interval.ms", "50"},
    {ALL, "topic.metadata.refresh.interval.ms", "30000"},
    {ALL, "log.connection.close", "false"},
    {CLIENT_PRODUCER, "linger.ms", "0"},
    {CLIENT_PRODUCER, "retry.backoff.ms", "50"},
    {CLIENT_PRODUCER, "message.timeout.ms", "30000"},
    /* A consumer takes a batch whole, so this bounds the workers' memory. */
    {CLIENT_PRODUCER, "batch.size", "262144"},
    {CLIENT_PRODUCER, "batch.num.messages", "4000"},
    /* Callers bound what they have outstanding, and nothing is copied. */
    {CLIENT_PRODUCER, "queue.buffering.max.messages", "10000000"},
    {CLIENT_PRODUCER, "queue.buffering.max.kbytes", "2147483647"},
    {CONSUMERS, "fetch.error.backoff.ms", "50"},
    {CONSUMERS, "fetch.queue.backoff.ms", "10"}, /* from librdkafka 2.2 */
    {CONSUMERS, "max.partition.fetch.bytes", "524288"},
    {CONSUMERS, "fetch.max.bytes", "1000000"},
    {CLIENT_WORKER, "session.timeout.ms", "10000"},
    {CLIENT_WORKER, "heartbeat.interval.ms", "500"},
    {CLIENT_WATCHER, "fetch.wait.max.ms", "100"},
    {CLIENT_WATCHER, "queued.max.messages.kbytes", "8000"},
};

/* The user may only repeat these. A NULL value is one that errand works out, or leaves unset. */
static const struct fixed {
    unsigned kinds;
    const char *name, *value, *reason;
} fixed[] = {
    {CLIENT_PRODUCER, "acks", "all", "an acknowledged job could be lost"},
    {CLIENT_PRODUCER, "request.required.acks", "all", "an acknowledged job could be lost"},
    {CLIENT_PRODUCER, "enable.idempotence", "true", "jobs could be reordered or stored twice"},
    {CLIENT_PRODUCER, "delivery.report.only.error", "false", "ids come from acknowledgements"},
    {CLIENT_PRODUCER, "sticky.partitioning.linger.ms", "0", "errand spreads the jobs itself"},
    {0, "partitioner", "murmur2_random", "a key must stay in one partition"},
    {0, "transactional.id", NULL, "errand does not use transactions"},
    {0, "message.max.bytes", NULL, "a job within errand's limits must always fit"},
    {CONSUMERS, "enable.auto.commit", "false", "unfinished jobs would be committed"},
    {0, "auto.commit.enable", "false", "unfinished jobs would be committed"},
    {CONSUMERS, "enable.auto.offset.store", "false", "unfinished jobs would be committed"},
    {CONSUMERS, "auto.offset.reset", "error", "a handler's `start` says where it begins"},
    {CONSUMERS, "enable.partition.eof", "true", "errand must know where a partition ends"},
    {CLIENT_WORKER, "partition.assignment.strategy", "cooperative-sticky",
     "every rebalance would interrupt every job"},
    {0, "group.protocol", "classic", "errand relies on the classic group protocol"},
    {0, "group.id", NULL, "each handler is a group of its own; see kafka.prefix"},
    {0, "group.instance.id", NULL, "a stopped worker would keep its partitions"},
    {ALL, "allow.auto.create.topics", "false", "such a topic's retention would drop jobs"},
    {0, "bootstrap.servers", NULL, "kafka.brokers names the brokers"},
    {0, "metadata.broker.list", NULL, "kafka.brokers names the brokers"},
    {0, "log.queue", "false", "errand passes librdkafka's log on as it comes"},
    {0, "enabled_events", NULL, "errand chooses the events that it needs"},
};

static void set(rd_kafka_conf_t *conf, const char *name, const char *value) {
    rd_kafka_conf_set(conf, name, value, NULL, 0);
}

static void set_number(rd_kafka_conf_t *conf, const char *name, size_t value) {
    g_autofree char *text = g_strdup_printf("%zu", value);
    set(conf, name, text);
}

int64_t properties_number(const rd_kafka_conf_t *conf, const char *name) {
    char text[32] = "";
    rd_kafka_conf_get(conf, name, text, &(size_t){sizeof text});
    return g_ascii_strtoll(text, NULL, 10);
}

/* A partition whose queue was full is fetched again only after the request that is waiting for the
 * others, so the queue must last that long. Both figures shift with the number of handlers, to keep
 * memory and idle requests level. */
static void size_worker(rd_kafka_conf_t *conf, size_t handlers) {
    set_number(conf, "fetch.wait.max.ms", MIN(10 * handlers, 100));
    set_number(conf, "queued.min.messages", MAX(32000 / handlers, 1000));
    set_number(conf, "queued.max.messages.kbytes", MAX(6000 / handlers, 100));
    size_t fetch_bytes = MAX(1000000 / handlers, 32000);
    set_number(conf, "message.max.bytes", 1000); /* only a floor for fetch.max.bytes */
    set_number(conf, "fetch.max.bytes", fetch_bytes);
    set_number(conf, "max.partition.fetch.bytes", fetch_bytes);
}

/* The next stretch cannot be asked for until the last request has been answered. */
static void size_reader(rd_kafka_conf_t *conf) {
    set_number(conf, "fetch.wait.max.ms", 0);
    set_number(conf, "queued.min.messages", READER_QUEUE_RECORDS);
    set_number(conf, "queued.max.messages.kbytes", READER_QUEUE_KB);
}

static void set_from_user(void *name, void *value, void *conf) {
    set(conf, name, value);
}

rd_kafka_conf_t *properties_create(const struct settings *settings, enum client_kind kind,
                                   size_t handlers) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (defaults[i].kinds & kind)
            set(conf, defaults[i].name, defaults[i].value);
    if (kind == CLIENT_WORKER)
        size_worker(conf, handlers);
    if (settings->kafka.properties)
        g_hash_table_foreach(settings->kafka.properties, set_from_user, conf);
    if (kind == CLIENT_READER)
        size_reader(conf);
    if (kind == CLIENT_PRODUCER)
        set_number(conf, "message.max.bytes", COPY_SIZE_MAX);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        if (fixed[i].kinds & kind)
            set(conf, fixed[i].name, fixed[i].value);
    /* It never joins. Without a group, librdkafka 2.0 crashes on "not the coordinator". */
    g_autofree char *no_group = g_strconcat(settings->kafka.prefix, "_", NULL);
    if (kind == CLIENT_INQUIRER)
        set(conf, "group.id", no_group);
    set(conf, "bootstrap.servers", settings->kafka.brokers);
    return conf;
}

static bool means(const char *value, const char *wanted) {
    return wanted && (g_ascii_strcasecmp(value, wanted) == 0 ||
                      (strcmp(wanted, "all") == 0 && strcmp(value, "-1") == 0));
}

static const char *objection(const char *name, const char *value) {
    /* librdkafka takes a topic's property with this in front, too. */
    if (g_str_has_prefix(name, "topic."))
        name += strlen("topic.");
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        if (strcmp(name, fixed[i].name) == 0 && !means(value, fixed[i].value))
            return fixed[i].reason;
    int64_t number = g_ascii_strtoll(value, NULL, 0);
    if (strcmp(name, "session.timeout.ms") == 0 && number > SESSION_TIMEOUT_MAX_MS)
        return "above 25000, a dead worker's jobs would not move within 30 s";
    bool is_timeout = !strcmp(name, "message.timeout.ms") || !strcmp(name, "delivery.timeout.ms");
    return is_timeout && number == 0 ? "a submit could wait for ever" : NULL;
}

/* librdkafka's message may quote the value, which is safe only where that is no secret. */
static bool may_be_secret(const char *name) {
    return strstr(name, "password") || strstr(name, "secret") || strstr(name, "key") ||
           strstr(name, "config") || strstr(name, "passphrase");
}

static errand_status check_one(rd_kafka_conf_t *conf, const char *name, const char *value) {
    const char *reason = objection(name, value);
    if (reason)
        return errand_fail(ERRAND_INVALID, "kafka.properties: %s is refused: %s", name, reason);
    char problem[512];
    rd_kafka_conf_res_t result = rd_kafka_conf_set(conf, name, value, problem, sizeof problem);
    if (result == RD_KAFKA_CONF_UNKNOWN)
        return errand_fail(ERRAND_INVALID, "kafka.properties: librdkafka %s has no property %s",
                           rd_kafka_version_str(), name);
    if (result != RD_KAFKA_CONF_OK)
        return errand_fail(ERRAND_INVALID, "kafka.properties: %s: %s", name,
                           may_be_secret(name) ? "librdkafka does not accept it" : problem);
    return ERRAND_OK;
}

errand_status properties_check(const struct settings *settings) {
    if (!settings->kafka.properties)
        return ERRAND_OK;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    errand_status status = ERRAND_OK;
    GHashTableIter properties;
    g_hash_table_iter_init(&properties, settings->kafka.properties);
    for (void *name, *value; !status && g_hash_table_iter_next(&properties, &name, &value);)
        status = check_one(conf, name, value);
    rd_kafka_conf_destroy(conf);
    return status;
}
