#include "peers.h"

#include "backends/sqlite/backend.h"
#include "config/config.h"

#include <glib/gstdio.h>
#include <sqlite3.h>
#include <string.h>

struct peer peers[PEERS];
struct settings *shared_settings;
_Atomic int64_t clock_ms;

static int64_t now_ms(void) {
    return clock_ms;
}

static void ignore_wake(void *context) {
    (void)context;
}

void peer_open(struct peer *peer) {
    struct backend_host host = {.wake = ignore_wake};
    *peer = (struct peer){0};
    assert_int_equal(sqlite_kind.open(shared_settings, host, &peer->backend), ERRAND_OK);
    for (int i = 0; i < PEER_HANDLERS; i++)
        peer->asked[i] = (struct claim){100, SIZE_MAX, .key_depth = 4};
}

void peer_close(struct peer *peer) {
    peer->backend->ops->close(peer->backend);
    job_list_destroy_jobs(&peer->held);
    job_list_destroy_jobs(&peer->settled);
}

int peers_setup(void **state) {
    char *directory = *state = g_dir_make_tmp("errand-XXXXXX", NULL);
    assert_int_equal(settings_create(NULL, &shared_settings), ERRAND_OK);
    settings_add_handler(shared_settings, "work");
    settings_add_handler(shared_settings, "report");
    struct handler_settings *audit = settings_add_handler(shared_settings, "audit");
    g_free(audit->queue);
    audit->queue = g_strdup("work");
    shared_settings->durability = DURABILITY_PROCESS;
    shared_settings->now_ms = now_ms;
    g_free(shared_settings->db);
    shared_settings->db = g_build_filename(directory, "jobs.db", NULL);
    clock_ms = 1000 * (int64_t)DAY;
    for (int i = 0; i < PEERS; i++)
        peer_open(&peers[i]);
    return 0;
}

int peers_teardown(void **state) {
    for (int i = 0; i < PEERS; i++)
        peer_close(&peers[i]);
    settings_destroy(shared_settings);
    g_autofree char *directory = *state;
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_unlink(path);
    }
    return g_rmdir(directory);
}

errand_status try_to_join(struct peer *peer, const char *handlers) {
    g_auto(GStrv) names = g_strsplit(handlers, " ", PEER_HANDLERS);
    const struct handler_settings *list[PEER_HANDLERS];
    size_t count = 0;
    for (; names[count]; count++)
        list[count] = settings_handler(shared_settings, names[count]);
    errand_status status = peer->backend->ops->subscribe(peer->backend, list, count);
    if (!status)
        peer->count = count;
    return status;
}

void join(struct peer *peer, const char *handlers) {
    assert_int_equal(try_to_join(peer, handlers), ERRAND_OK);
}

void submit_all(const errand_request *requests, size_t count, errand_id *ids) {
    g_autofree errand_id *given = g_new0(errand_id, count);
    struct submission submission = {.requests = requests, .count = count, .ids = given};
    assert_int_equal(peers->backend->ops->put(peers->backend, &submission), ERRAND_OK);
    if (ids)
        memcpy(ids, given, count * sizeof *ids);
}

errand_id submit_request(errand_request request) {
    request.queue = request.queue ? request.queue : "work";
    request.size = strlen(request.payload);
    errand_id id;
    submit_all(&request, 1, &id);
    return id;
}

const char *take(struct peer *peer) {
    static char payloads[4096];
    struct claim claims[PEER_HANDLERS];
    memcpy(claims, peer->asked, sizeof claims);
    peer->last = (struct exchange){peer->settled, claims, true, .next_ms = INT64_MAX};
    assert_int_equal(peer->backend->ops->exchange(peer->backend, &peer->last), ERRAND_OK);
    peer->last.claims = NULL;
    peer->settled = (struct job_list){0};
    peer->has_suspect = claims[0].has_suspect;
    payloads[0] = payloads[1] = '\0';
    for (size_t i = 0; i < peer->count; i++) {
        for (const errand_job *job = claims[i].jobs.first; job; job = job->next) {
            g_strlcat(payloads, ",", sizeof payloads);
            g_strlcat(payloads, job->submitted.payload, sizeof payloads);
        }
        job_list_append(&peer->held, &claims[i].jobs);
    }
    return payloads + 1;
}

errand_job *conclude(struct peer *peer, const char *payload, enum verdict_kind kind) {
    struct job_list others = {0};
    errand_job *found = NULL;
    for (errand_job *job; (job = job_list_pop(&peer->held));) {
        if (!found && strcmp(job->submitted.payload, payload) == 0)
            found = job;
        else
            job_list_push(&others, job);
    }
    peer->held = others;
    if (!found)
        g_error("%s is not held", payload);
    found->attempt.verdict =
        (struct verdict){kind, .attempts = found->attempts_spent + (kind != VERDICT_RELEASE)};
    found->attempt.started_ms = found->attempt.finished_ms = clock_ms;
    job_list_push(&peer->settled, found);
    return found;
}

void retry_in(struct peer *peer, const char *payload, int64_t wait_ms, const char *error) {
    errand_job *job = conclude(peer, payload, VERDICT_RETRY);
    job->attempt.verdict.due_ms = clock_ms + wait_ms;
    errand_job_retry(job, "%s", error);
}

int64_t control(errand_action action, errand_filter filter) {
    int64_t count = 0;
    assert_int_equal(peers->backend->ops->control(peers->backend, action, &filter, &count),
                     ERRAND_OK);
    return count;
}

int64_t act_on(errand_action action, errand_id id) {
    return control(action, (errand_filter){.ids = &id, .id_count = 1});
}

static void keep_if_named(const errand_handler_info *handler, void *context) {
    errand_handler_info *wanted = context;
    if (g_strcmp0(handler->name, wanted->name) != 0)
        return;
    *wanted = *handler;
    wanted->name = g_intern_string(handler->name);
    wanted->down = g_intern_string(handler->down);
    wanted->long_job = g_intern_string(handler->long_job);
}

errand_handler_info counts_of(const char *handler) {
    errand_handler_info info = {.name = handler};
    assert_int_equal(peers->backend->ops->stats(peers->backend, keep_if_named, &info), ERRAND_OK);
    return info;
}

static void count_job(const errand_job_info *job, void *count) {
    (void)job;
    ++*(size_t *)count;
}

size_t count_listed(errand_filter filter) {
    size_t count = 0;
    assert_int_equal(
        peers->backend->ops->find(peers->backend, &filter, count_job, &count, &(errand_page){0}),
        ERRAND_OK);
    return count;
}

static int keep_value(void *value, int count, char **columns, char **names) {
    (void)count;
    (void)names;
    *(int64_t *)value = columns[0] ? g_ascii_strtoll(columns[0], NULL, 10) : 0;
    return 0;
}

int64_t run_sql(const char *sql) {
    sqlite3 *db;
    int64_t value = 0;
    assert_int_equal(sqlite3_open(shared_settings->db, &db), SQLITE_OK);
    sqlite3_busy_timeout(db, 60 * SECOND);
    if (sqlite3_exec(db, sql, keep_value, &value, NULL))
        fail_msg("%s: %s", sql, sqlite3_errmsg(db));
    sqlite3_close(db);
    return value;
}
