/* Seeded runs of the SQLite back end against a plain array of jobs. Three workers claim, settle and
 * leave, while jobs with keys, unique keys, delays and priorities come in and an operator meddles.
 */
#include "backends/sqlite/backend.h"
#include "config/config.h"

#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { WORKERS = 3, KEYS = 4, STEPS = 400, JOBS_MAX = 4000 };

struct entry {
    errand_id id;
    int key, unique; /* each may be -1 */
    int64_t due_ms;
    int holder; /* the worker, or -1 */
    bool cancelling, revived, absorbed;
    errand_state outcome; /* ERRAND_STATE_ANY while unfinished */
};

struct worker {
    struct backend *backend;
    struct job_list held;
};

struct model {
    GRand *random;
    struct settings *settings;
    const struct handler_settings *handler;
    struct worker workers[WORKERS];
    struct entry jobs[JOBS_MAX];
    int count;
};

static _Atomic int64_t clock_ms;

static int64_t now_ms(void) {
    return clock_ms;
}

static void ignore_wake(void *context) {
    (void)context;
}

static int below(struct model *model, int limit) {
    return g_rand_int_range(model->random, 0, limit);
}

static void join(struct model *model, struct worker *worker) {
    struct backend_host host = {.wake = ignore_wake};
    assert_int_equal(sqlite_kind.open(model->settings, host, &worker->backend), ERRAND_OK);
    assert_int_equal(worker->backend->ops->subscribe(worker->backend, &model->handler, 1),
                     ERRAND_OK);
}

static bool is_waiting(const struct entry *entry) {
    return entry->outcome == ERRAND_STATE_ANY && entry->holder < 0;
}

/* The latest twin absorbs it if that one waits, and any twin may have been brought forward. */
static void check_absorption(struct model *model, const struct entry *entry) {
    const struct entry *latest = NULL;
    for (struct entry *twin = model->jobs; entry->unique >= 0 && twin < entry; twin++) {
        if (twin->unique == entry->unique && !twin->absorbed) {
            twin->due_ms = MIN(twin->due_ms, entry->due_ms);
            latest = twin;
        }
    }
    assert_int_equal(entry->absorbed, latest && is_waiting(latest));
    if (latest && entry->absorbed)
        assert_string_equal(entry->id.text, latest->id.text);
}

static void submit_some(struct model *model) {
    static const char *const keys[KEYS] = {"a", "b", "c", "d"};
    enum { MOST = 12 };
    int count = 1 + below(model, MOST), style = below(model, 4), numbers[MOST];
    errand_request requests[MOST];
    errand_id ids[MOST] = {0};
    for (int i = 0; i < count; i++) {
        int key = style == 0 ? -1 : style == 1 ? 0 : below(model, KEYS + 1) - 1;
        int unique = below(model, 4) ? -1 : below(model, KEYS);
        numbers[i] = model->count + i;
        requests[i] = (errand_request){"work",
                                       &numbers[i],
                                       sizeof numbers[i],
                                       .key = key < 0 ? NULL : keys[key],
                                       .unique = unique < 0 ? NULL : keys[unique],
                                       .absorbed = &model->jobs[numbers[i]].absorbed,
                                       .at_ms = below(model, 15) ? 0 : now_ms() + below(model, 500),
                                       .priority = below(model, 8) ? 0 : below(model, 3) - 1};
        model->jobs[numbers[i]] =
            (struct entry){.key = key, .unique = unique, .due_ms = requests[i].at_ms, .holder = -1};
    }
    struct backend *backend = model->workers[0].backend;
    struct submission submission = {.requests = requests, .count = count, .ids = ids};
    assert_int_equal(backend->ops->put(backend, &submission), ERRAND_OK);
    for (int i = 0; i < count; i++) {
        model->jobs[model->count].id = ids[i];
        check_absorption(model, &model->jobs[model->count++]);
    }
}

static struct entry *entry_of(struct model *model, const errand_job *job) {
    int number;
    memcpy(&number, job->submitted.payload, sizeof number);
    return &model->jobs[number];
}

static void check_claim(struct model *model, int worker, const errand_job *job) {
    struct entry *entry = entry_of(model, job);
    assert_string_equal(job->submitted.id.text, entry->id.text);
    assert_true(is_waiting(entry) && !entry->absorbed);
    assert_true(entry->due_ms <= now_ms());
    for (struct entry *other = model->jobs; other < model->jobs + model->count; other++) {
        if (other->absorbed)
            continue;
        if (entry->unique >= 0 && other->unique == entry->unique)
            assert_true(other->holder < 0 &&
                        (other >= entry || !is_waiting(other) || other->revived || entry->revived));
        if (entry->key < 0 || other->key != entry->key || other->outcome != ERRAND_STATE_ANY)
            continue;
        assert_true(other->holder < 0 || other->holder == worker);
        if (other < entry && !other->revived && !entry->revived)
            assert_int_equal(other->holder, worker);
    }
    entry->holder = worker;
}

static void conclude(struct entry *entry, errand_job *job, enum verdict_kind kind,
                     int64_t wait_ms) {
    job->attempt.verdict = (struct verdict){kind, job->attempts_spent + (kind != VERDICT_RELEASE),
                                            kind == VERDICT_RETRY ? now_ms() + wait_ms : 0};
    job->attempt.started_ms = job->attempt.finished_ms = now_ms();
    entry->holder = -1;
    entry->due_ms = job->attempt.verdict.due_ms;
    if (entry->cancelling && kind != VERDICT_DONE)
        entry->outcome = ERRAND_STATE_CANCELLED;
    else if (verdict_is_final(&job->attempt.verdict))
        entry->outcome = verdict_state(&job->attempt.verdict);
    entry->cancelling = false;
}

/* As the engine would: a job behind one that stays also stays, and one behind a retry goes back. */
static struct job_list finish_some(struct model *model, struct worker *worker, bool all) {
    enum { OPEN, STAYING, CLOSED } lanes[KEYS + 1] = {OPEN};
    struct job_list kept = {0}, settled = {0};
    for (errand_job *job; (job = job_list_pop(&worker->held));) {
        struct entry *entry = entry_of(model, job);
        int lane = entry->key + 1, luck = all ? 9 : below(model, 10);
        lanes[0] = OPEN;
        if (lanes[lane] == STAYING || (lanes[lane] == OPEN && luck < 2)) {
            lanes[lane] = STAYING;
            job_list_push(&kept, job);
            continue;
        }
        static const enum verdict_kind kinds[] = {VERDICT_RETRY, VERDICT_RELEASE, VERDICT_DEAD};
        enum verdict_kind kind = luck >= 2 && luck < 5 ? kinds[luck - 2] : VERDICT_DONE;
        conclude(entry, job, lanes[lane] == CLOSED ? VERDICT_RELEASE : kind, below(model, 200));
        lanes[lane] = verdict_is_final(&job->attempt.verdict) ? OPEN : CLOSED;
        job_list_push(&settled, job);
    }
    worker->held = kept;
    return settled;
}

static void exchange(struct model *model, int index, size_t room, bool finish_all) {
    struct worker *worker = &model->workers[index];
    struct claim claim = {room, SIZE_MAX, .key_depth = 1 + below(model, 6)};
    struct exchange round = {finish_some(model, worker, finish_all), &claim, .next_ms = INT64_MAX};
    assert_int_equal(worker->backend->ops->exchange(worker->backend, &round), ERRAND_OK);
    assert_true(claim.jobs.count <= room);
    for (const errand_job *job = claim.jobs.first; job; job = job->next)
        check_claim(model, index, job);
    job_list_append(&worker->held, &claim.jobs);
}

static void leave(struct model *model, struct worker *worker) {
    for (errand_job *job = worker->held.first; job; job = job->next)
        conclude(entry_of(model, job), job, VERDICT_RELEASE, 0);
    worker->backend->ops->close(worker->backend);
    job_list_destroy_jobs(&worker->held);
}

static void meddle(struct model *model) {
    struct entry *entry = &model->jobs[below(model, model->count)];
    if (entry->absorbed)
        return;
    bool retry = entry->outcome == ERRAND_STATE_DEAD;
    errand_filter filter = {.ids = &entry->id, .id_count = 1};
    struct backend *backend = model->workers[1].backend;
    int64_t count = 0;
    errand_action action = retry ? ERRAND_ACTION_RETRY : ERRAND_ACTION_CANCEL;
    assert_int_equal(backend->ops->control(backend, action, &filter, &count), ERRAND_OK);
    assert_int_equal(count, retry || (entry->outcome == ERRAND_STATE_ANY && !entry->cancelling));
    if (retry)
        *entry =
            (struct entry){entry->id, entry->key, entry->unique, .holder = -1, .revived = true};
    else if (count && entry->holder >= 0)
        entry->cancelling = true;
    else if (count)
        entry->outcome = ERRAND_STATE_CANCELLED;
}

static void keep_counts(const errand_handler_info *handler, void *counts) {
    *(errand_handler_info *)counts = *handler;
}

/* Returns how many are unfinished. */
static int64_t check_counts(struct model *model) {
    int64_t expected[ERRAND_STATE_CANCELLED + 1] = {0};
    for (const struct entry *entry = model->jobs; entry < model->jobs + model->count; entry++)
        expected[entry->holder >= 0 ? ERRAND_STATE_RUNNING : entry->outcome] += !entry->absorbed;
    errand_handler_info counts = {0};
    struct backend *backend = model->workers[2].backend;
    assert_int_equal(backend->ops->stats(backend, keep_counts, &counts), ERRAND_OK);
    assert_int_equal(counts.ready + counts.delayed, expected[ERRAND_STATE_ANY]);
    assert_int_equal(counts.running, expected[ERRAND_STATE_RUNNING]);
    assert_int_equal(counts.done, expected[ERRAND_STATE_DONE]);
    assert_int_equal(counts.dead, expected[ERRAND_STATE_DEAD]);
    assert_int_equal(counts.cancelled, expected[ERRAND_STATE_CANCELLED]);
    return counts.ready + counts.delayed + counts.running;
}

static void step(struct model *model) {
    int choice = below(model, 100), worker = below(model, WORKERS);
    clock_ms += below(model, 20);
    if (model->count == 0 || (choice < 15 && model->count < JOBS_MAX / 2)) {
        submit_some(model);
    } else if (choice < 30) {
        meddle(model);
    } else if (choice == 30) {
        leave(model, &model->workers[worker]);
        join(model, &model->workers[worker]);
    } else {
        exchange(model, worker, below(model, 12), false);
    }
    check_counts(model);
}

static void run_seed(struct settings *settings, guint32 seed) {
    g_autofree struct model *model = g_new0(struct model, 1);
    model->random = g_rand_new_with_seed(seed);
    model->settings = settings;
    model->handler = settings_handler(settings, "work");
    clock_ms = 1000000;
    for (int i = 0; i < WORKERS; i++)
        join(model, &model->workers[i]);
    for (int i = 0; i < STEPS; i++)
        step(model);

    /* Nothing is left behind: each round now finishes a job, or lets the last ones out. */
    for (int round = 0; check_counts(model) > 0; round++) {
        assert_true(round < 3 * model->count);
        clock_ms += 1000;
        exchange(model, round % WORKERS, 50, true);
    }
    for (int i = 0; i < WORKERS; i++)
        leave(model, &model->workers[i]);
    g_rand_free(model->random);
}

static void claims_keep_time_key_order_and_counts(void **state) {
    (void)state;
    g_autofree char *directory = g_dir_make_tmp("errand-XXXXXX", NULL);
    struct settings *settings;
    assert_int_equal(settings_create(NULL, &settings), ERRAND_OK);
    settings_add_handler(settings, "work");
    settings->durability = DURABILITY_PROCESS;
    settings->now_ms = now_ms;
    g_free(settings->db);
    settings->db = g_build_filename(directory, "jobs.db", NULL);
    g_autofree char *board = g_strconcat(settings->db, "-errand", NULL);

    const char *seeds = g_getenv("ERRAND_TEST_SEEDS");
    for (guint32 seed = 0; seed < (seeds ? g_ascii_strtoull(seeds, NULL, 10) : 20); seed++) {
        run_seed(settings, seed);
        g_unlink(settings->db);
    }
    g_unlink(board);
    g_rmdir(directory);
    settings_destroy(settings);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(claims_keep_time_key_order_and_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
