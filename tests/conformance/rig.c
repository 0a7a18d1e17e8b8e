#include "rig.h"

#include "api/handle.h"
#include "job/clock.h"
#include "job/names.h"

#include <glib/gstdio.h>
#include <string.h>

enum mode mode_under_test;
static _Atomic int64_t skipped_ms;

int64_t rig_now_ms(void) {
    return clock_wall_ms() + skipped_ms;
}

void rig_pass_time(struct rig *rig, int64_t ms) {
    skipped_ms += ms;
    if (rig->e)
        rig->e->backend->host.wake(rig->e->backend->host.context);
}

static void run_destroy(void *argument) {
    struct run *run = argument;
    g_free(run->handler);
    g_free(run->id);
    g_free(run->payload);
    g_free(run->key);
    g_free(run->traceparent);
    g_free(run);
}

static void listen_to(const errand_event *event, void *context) {
    struct rig *rig = context;
    pthread_mutex_lock(&rig->lock);
    g_string_append_printf(rig->events, "%s ", event->name);
    pthread_mutex_unlock(&rig->lock);
}

void rig_configure(struct rig *rig, const char *lines) {
    g_auto(GStrv) settings = g_strsplit(lines, "\n", -1);
    for (char **setting = settings; *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        assert_ok(errand_config_set(rig->config, parts[0], parts[1]));
    }
}

int rig_setup(void **state) {
    struct rig *rig = *state = g_new(struct rig, 1);
    *rig = (struct rig){.directory = g_dir_make_tmp("errand-XXXXXX", NULL),
                        .config = errand_config_create(),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .runs = g_ptr_array_new_with_free_func(run_destroy),
                        .running_keys = g_hash_table_new(g_str_hash, g_str_equal),
                        .events = g_string_new(" ")};
    rig->db = g_build_filename(rig->directory, "jobs.db", NULL);
    skipped_ms = 0;
    errand_config_listen(rig->config, ERRAND_LEVEL_INFO, listen_to, rig);
    errand_config_set(rig->config, "mode", mode_name(mode_under_test));
    errand_config_set(rig->config, "db", rig->db);
    if (mode_under_test == MODE_KAFKA) {
        g_autofree char *prefix = g_strdup_printf("conformance-%08x.", g_random_int());
        errand_config_set(rig->config, "kafka.brokers", g_getenv("ERRAND_TEST_BROKERS"));
        errand_config_set(rig->config, "kafka.prefix", prefix);
        errand_config_set(rig->config, "kafka.partitions", "2");
    }
    return 0;
}

int rig_teardown(void **state) {
    struct rig *rig = *state;
    rig_release(rig);
    errand_close(rig->e);
    bool keys_overlapped = rig->keys_overlapped;
    g_autoptr(GDir) files = g_dir_open(rig->directory, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(rig->directory, name, NULL);
        g_unlink(path);
    }
    g_rmdir(rig->directory);
    errand_config_destroy(rig->config);
    g_ptr_array_unref(rig->runs);
    g_hash_table_unref(rig->running_keys);
    g_string_free(rig->events, true);
    g_free(rig->db);
    g_free(rig->directory);
    g_free(rig);
    assert_false(keys_overlapped);
    return 0;
}

static errand_outcome act(struct rig *rig, errand_job *job, bool is_repeat) {
    const char *payload = errand_job_payload(job);
    const char *space = strchr(payload, ' ');
    int64_t number = space ? g_ascii_strtoll(space, NULL, 10) : 0;
    if (g_str_has_prefix(payload, "fail ") && errand_job_attempt(job) <= number)
        return errand_job_retry(job, "attempt %d failed", errand_job_attempt(job));
    if (g_str_has_prefix(payload, "give up"))
        return errand_job_give_up(job, "no use: %s", payload);
    if (g_str_has_prefix(payload, "later ") && !is_repeat)
        return errand_job_postpone(job, number);
    if (g_str_has_prefix(payload, "echo"))
        return errand_job_done(job, payload, errand_job_size(job));
    while (g_str_has_prefix(payload, "hold") && !rig->released) {
        if (errand_job_should_stop(job))
            return ERRAND_RETRY;
        g_usleep(1000);
    }
    return ERRAND_DONE;
}

errand_outcome rig_handle(errand_job *job, void *context) {
    struct rig *rig = context;
    struct run *run = g_new(struct run, 1);
    *run = (struct run){g_strdup(errand_job_handler(job)),
                        g_strdup(errand_job_id(job)),
                        g_memdup2(errand_job_payload(job), errand_job_size(job) + 1),
                        g_strdup(errand_job_key(job)),
                        g_strdup(errand_job_traceparent(job)),
                        errand_job_size(job),
                        errand_job_attempt(job),
                        rig_now_ms()};
    g_autofree char *key = run->key ? g_strjoin(" ", run->handler, run->key, NULL) : NULL;
    pthread_mutex_lock(&rig->lock);
    bool is_repeat = false;
    for (guint i = 0; g_str_has_prefix(run->payload, "later") && i < rig->runs->len; i++)
        is_repeat |= strcmp(((struct run *)rig->runs->pdata[i])->id, run->id) == 0;
    g_ptr_array_add(rig->runs, run);
    rig->keys_overlapped |= key && !g_hash_table_add(rig->running_keys, key);
    rig->running++;
    rig->most_running = MAX(rig->most_running, rig->running);
    pthread_mutex_unlock(&rig->lock);

    errand_outcome outcome = act(rig, job, is_repeat);

    pthread_mutex_lock(&rig->lock);
    rig->running--;
    if (key)
        g_hash_table_remove(rig->running_keys, key);
    pthread_mutex_unlock(&rig->lock);
    return outcome;
}

void rig_release(struct rig *rig) {
    rig->released = true;
}

errand *rig_open_another(struct rig *rig, const char *handlers) {
    errand *e = NULL;
    assert_ok(errand_open(rig->config, &e));
    e->settings->now_ms = rig_now_ms;
    g_auto(GStrv) names = g_strsplit(handlers, " ", -1);
    for (char **name = names; *name; name++)
        assert_ok(errand_register(e, *name, rig_handle, rig));
    return e;
}

void rig_open(struct rig *rig, const char *handlers) {
    errand_close(g_steal_pointer(&rig->e));
    rig->e = rig_open_another(rig, handlers);
}

void rig_start(struct rig *rig, const char *handlers) {
    rig_open(rig, handlers);
    assert_ok(errand_start(rig->e));
}

errand_id rig_submit(struct rig *rig, errand_request request) {
    request.queue = request.queue ? request.queue : "work";
    request.size = request.size ? request.size : strlen(request.payload);
    errand_id id;
    assert_ok(errand_submit(rig->e, &request, &id));
    return id;
}

void rig_submit_numbers(struct rig *rig, int count, int keys) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autofree errand_request *requests = g_new(errand_request, count);
    for (int i = 0; i < count; i++) {
        char *payload = g_strdup_printf("%d", i);
        g_ptr_array_add(texts, payload);
        requests[i] = (errand_request){"work", payload, strlen(payload), .wait_for_room = true,
                                       .key = keys ? texts->pdata[i % keys] : NULL};
    }
    assert_ok(errand_submit_many(rig->e, requests, count, NULL));
}

size_t rig_run_count(struct rig *rig) {
    pthread_mutex_lock(&rig->lock);
    size_t count = rig->runs->len;
    pthread_mutex_unlock(&rig->lock);
    return count;
}

const struct run *rig_run(struct rig *rig, size_t index) {
    assert_true(index < rig_run_count(rig));
    pthread_mutex_lock(&rig->lock);
    const struct run *run = rig->runs->pdata[index];
    pthread_mutex_unlock(&rig->lock);
    return run;
}

const char *rig_order(struct rig *rig) {
    static char order[1000];
    order[0] = '\0';
    for (size_t i = 0; i < rig_run_count(rig); i++) {
        g_strlcat(order, i ? "," : "", sizeof order);
        g_strlcat(order, rig_run(rig, i)->payload, sizeof order);
    }
    return order;
}

bool rig_saw_event(struct rig *rig, const char *name) {
    g_autofree char *word = g_strdup_printf(" %s ", name);
    pthread_mutex_lock(&rig->lock);
    bool seen = strstr(rig->events->str, word);
    pthread_mutex_unlock(&rig->lock);
    return seen;
}

static void keep_if_named(const errand_handler_info *handler, void *context) {
    errand_handler_info *wanted = context;
    if (g_strcmp0(handler->name, wanted->name) != 0)
        return;
    const char *name = wanted->name;
    *wanted = *handler;
    wanted->name = name;
    wanted->queue = NULL;
}

errand_handler_info rig_counts(struct rig *rig, const char *handler) {
    errand_handler_info counts = {.name = handler};
    assert_ok(errand_list_handlers(rig->e, keep_if_named, &counts));
    return counts;
}

static void keep_last(const errand_job_info *job, void *context) {
    struct listed *listed = context;
    *listed = (struct listed){.count = listed->count + 1,
                              .state = job->state,
                              .attempts = job->attempts,
                              .progress = job->progress,
                              .history_count = job->history_count};
    g_strlcpy(listed->id.text, job->id, sizeof listed->id.text);
    g_strlcpy(listed->error, job->error ? job->error : "", sizeof listed->error);
    g_strlcpy(listed->waiting_for, job->waiting_for ? job->waiting_for : "",
              sizeof listed->waiting_for);
    memcpy(listed->payload, job->payload, MIN(job->size, sizeof listed->payload - 1));
    if (job->result)
        memcpy(listed->result, job->result, MIN(job->result_size, sizeof listed->result - 1));
}

struct listed rig_list(struct rig *rig, errand_filter filter) {
    struct listed listed = {0};
    assert_ok(errand_list_jobs(rig->e, &filter, keep_last, &listed, NULL));
    return listed;
}

struct listed rig_show(struct rig *rig, errand_id id) {
    return rig_list(rig, (errand_filter){.ids = &id, .id_count = 1, .details = true});
}

int64_t rig_control(struct rig *rig, errand_action action, errand_filter filter) {
    int64_t count = -1;
    assert_ok(errand_control(rig->e, action, &filter, &count));
    return count;
}
