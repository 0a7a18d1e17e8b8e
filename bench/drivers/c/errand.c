/* errand, through its public API. Only what the work itself calls for is set. */
#include "database.h"
#include "driver.h"
#include "topics.h"

#include <errand/admin.h>
#include <stdio.h>

struct label {
    char text[12];
};

struct producer {
    errand_request *requests;
    errand_id *ids;
    struct label *keys, *uniques;
    char **queues;
    errand_group *group;
    sqlite3 *db;
};

static errand *subject;

static void check(errand_status status) {
    if (status != ERRAND_OK)
        errx(1, "%s", errand_last_error());
}

static bool mode_is(const char *mode) {
    return g_str_equal(options.mode, mode);
}

static int handler_count(void) {
    return options.queues * options.fan_out;
}

static char *handler_name(int index) {
    const char *base = options.handler ? options.handler : options.queue;
    return index ? g_strdup_printf("%s-%d", base, index) : g_strdup(base);
}

static void set(errand_config *config, const char *section, const char *key, const char *value) {
    g_autofree char *path = g_strconcat(section, ".", key, NULL);
    check(errand_config_set(config, path, value));
}

static void set_number(errand_config *config, const char *section, const char *key, int value) {
    g_autofree char *text = g_strdup_printf("%d", value);
    set(config, section, key, text);
}

static void configure_handler(errand_config *config, int index) {
    g_autofree char *name = handler_name(index);
    g_autofree char *queue = queue_name(index % options.queues);
    g_autofree char *section = g_strconcat("handlers.", name, NULL);
    set(config, section, "queue", queue);
    set(config, section, "start", "oldest");
    if (options.fail_percent)
        set(config, section, "backoff.initial", "1ms");
    if (options.handler_batch)
        set_number(config, section, "batch", options.handler_batch);
}

static void configure_store(errand_config *config) {
    check(errand_config_set(config, "mode", options.mode));
    if (mode_is("sqlite"))
        check(errand_config_set(config, "db", options.store));
    if (!survives_power_loss())
        check(errand_config_set(config, "durability", options.durability));
    if (mode_is("kafka")) {
        set(config, "kafka", "brokers", options.store);
        set(config, "kafka", "prefix", options.prefix);
    }
}

static void print_event(const errand_event *event, void *context G_GNUC_UNUSED) {
    warnx("%s: %s", event->name, event->message);
}

void subject_open(void) {
    errand_config *config = errand_config_create();
    errand_config_listen(config, ERRAND_LEVEL_ERROR, print_event, NULL);
    configure_store(config);
    for (int i = 0; i < handler_count(); i++)
        configure_handler(config, i);
    if (options.threads) {
        set_number(config, "executors.default", "core-pool-size", options.threads);
        set_number(config, "executors.default", "max-pool-size", options.threads);
    }
    for (char **setting = options.settings; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        if (g_strv_length(parts) != 2)
            errx(2, "--set takes KEY=VALUE");
        check(errand_config_set(config, parts[0], parts[1]));
    }
    check(errand_open(config, &subject));
    errand_config_destroy(config);
}

static errand_outcome handle(errand_job *job, void *copy) {
    if (options.progress && payload_number(errand_job_payload(job)) % 10 == 0)
        check(errand_job_progress(job, 50, NULL));
    if (tally_run(GPOINTER_TO_INT(copy), errand_job_payload(job)))
        return ERRAND_DONE;
    return options.retry_after ? errand_job_postpone(job, 1) : errand_job_retry(job, "planned");
}

static void handle_batch(errand_job *const *jobs, size_t count, void *copy) {
    for (size_t i = 0; i < count; i++)
        handle(jobs[i], copy);
}

void subject_start(void) {
    for (int i = 0; i < handler_count(); i++) {
        g_autofree char *name = handler_name(i);
        void *copy = GINT_TO_POINTER(i / options.queues);
        check(options.handler_batch ? errand_register_batch(subject, name, handle_batch, copy)
                                    : errand_register(subject, name, handle, copy));
    }
    check(errand_start(subject));
}

void subject_close(void) {
    check(errand_close(subject));
}

static void add_unfinished(const errand_handler_info *handler, void *total) {
    *(int64_t *)total += handler->ready + handler->delayed + handler->running;
}

int64_t subject_stored(void) {
    if (!mode_is("sqlite"))
        return -1;
    int64_t total = 0;
    subject_open();
    check(errand_list_handlers(subject, add_unfinished, &total));
    subject_close();
    return total;
}

void subject_remove(void) {
    if (mode_is("sqlite"))
        database_remove();
#ifdef BENCH_WITH_KAFKA
    if (mode_is("kafka"))
        topics_remove();
#endif
}

struct producer *producer_open(void) {
    struct producer *producer = g_new0(struct producer, 1);
    producer->requests = g_new(errand_request, options.batch);
    producer->ids = g_new(errand_id, options.batch);
    producer->keys = g_new(struct label, options.batch);
    producer->uniques = g_new(struct label, options.batch);
    producer->queues = g_new0(char *, options.queues + 1);
    for (int i = 0; i < options.queues; i++)
        producer->queues[i] = queue_name(i);
    if (options.then)
        check(errand_group_open(subject, options.then, &producer->group));
    if (options.in_transaction)
        producer->db = database_open(survives_power_loss());
    return producer;
}

static const char *write_label(struct label *label, int number) {
    snprintf(label->text, sizeof label->text, "%d", number);
    return label->text;
}

void producer_submit(struct producer *producer, int first, int count, const char *payloads) {
    for (int i = 0, number = first; i < count; i++, number++)
        producer->requests[i] = (errand_request){
            .queue = producer->queues[number % options.queues],
            .payload = payloads + (size_t)i * options.size,
            .size = options.size,
            .key = options.keys ? write_label(&producer->keys[i], number % options.keys) : NULL,
            .unique = options.unique ? write_label(&producer->uniques[i], number) : NULL,
            .priority = options.priorities ? number % options.priorities : 0,
            .delay_ms = options.delay_ms + (options.stagger ? number : 0),
            .group = producer->group,
            .wait_for_room = true,
        };
    if (producer->db) {
        database_run(producer->db, "BEGIN IMMEDIATE");
        check(errand_submit_in_transaction(subject, producer->db, producer->requests, count,
                                           producer->ids));
        database_run(producer->db, "COMMIT");
    } else {
        check(errand_submit_many(subject, producer->requests, count, producer->ids));
    }
}

void producer_close(struct producer *producer) {
    if (producer->group)
        check(errand_group_close(subject, producer->group));
    sqlite3_close(producer->db);
    g_strfreev(producer->queues);
    g_free(producer->uniques);
    g_free(producer->keys);
    g_free(producer->ids);
    g_free(producer->requests);
    g_free(producer);
}
