/* Work that is too long for one transaction: each step stops when its time is up, and whoever comes
 * next goes on from there. The tests take steps by hand, with no time at all. */
#include "peers.h"

#include "backends/sqlite/format/ids.h"
#include "backends/sqlite/jobs/catch_up.h"
#include "backends/sqlite/jobs/forget.h"
#include "backends/sqlite/jobs/portion.h"
#include "backends/sqlite/worker/worker.h"

static struct peer *const one = &peers[0], *const two = &peers[1];

static struct change change;

static void begin_with_no_time(void) {
    struct store *store = (struct store *)one->backend;
    assert_int_equal(store_begin_write(store, &store->durable, INT64_MAX, &change), ERRAND_OK);
    change.until_ms = 0;
}

static void commit(void) {
    assert_int_equal(store_commit(&((struct store *)one->backend)->durable, &change), ERRAND_OK);
}

static void restart(struct peer *peer) {
    peer_close(peer);
    peer_open(peer);
}

/* Priorities that take turns make a span of each job. */
static errand_id submit_scattered(size_t count, errand_group *group) {
    g_autofree errand_request *requests = g_new(errand_request, count);
    g_autofree errand_id *ids = g_new(errand_id, count);
    for (size_t i = 0; i < count; i++)
        requests[i] = (errand_request){"work",     i ? "later" : "first",  5,
                                       .key = "k", .priority = (int)i % 2, .group = group};
    submit_all(requests, count, ids);
    return ids[count - 1];
}

static void a_worker_finishes_a_forget_that_was_interrupted(void **state) {
    (void)state;
    errand_group group = {1, .then_queue = "report"};
    join(two, "work");
    restart(two);
    submit_scattered(200, &group);
    assert_int_equal(one->backend->ops->close_group(one->backend, &group, true), ERRAND_OK);
    begin_with_no_time();
    forget_begin(&change, 1);
    assert_true(forget_step(&change));
    commit();
    assert_int_equal(run_sql("SELECT count(*) FROM errand_spans WHERE state = 0"), 199);
    assert_int_equal(count_listed((errand_filter){0}), 0);

    join(two, "report");
    assert_eventually(run_sql("SELECT count(*) FROM errand_groups") == 0);
    assert_takes(two, "{\"done\":0,\"dead\":0,\"cancelled\":200}");
    assert_eventually(run_sql("SELECT count(*) FROM errand_jobs") == 1);
}

static void a_new_handler_runs_nothing_until_it_has_all_the_kept_jobs(void **state) {
    (void)state;
    join(two, "work");
    restart(two);
    errand_id last = submit_scattered(200, NULL);
    begin_with_no_time();
    handler_register(&change, settings_handler(shared_settings, "audit"));
    commit();
    assert_in_range(counts_of("audit").ready, 1, 199);

    /* Until the trigger goes, workers cannot take another step. */
    run_sql("CREATE TRIGGER hold BEFORE UPDATE OF catch_up_next ON errand_handlers"
            " BEGIN SELECT RAISE(ABORT, 'no'); END");
    control(ERRAND_ACTION_DELETE, (errand_filter){.handler = "work"});
    submit("newest", .key = "k", .priority = 9);
    join(two, "audit");
    assert_takes(two, "");
    assert_false(two->last.empty);
    begin_with_no_time();
    assert_false(prune(&change, 0));
    commit();
    errand_future *future;
    errand_future_create(&future);
    one->backend->ops->watch(one->backend, "audit", &last, 1, &future);
    errand_id bystander = submit("bystander", .queue = "report");
    errand_future *passed;
    errand_future_create(&passed);
    act_on(ERRAND_ACTION_CANCEL, bystander);
    one->backend->ops->watch(one->backend, NULL, &bystander, 1, &passed);
    assert_eventually(errand_future_is_done(passed));
    assert_false(errand_future_is_done(future));
    errand_future_unref(passed);
    errand_future_unref(future);

    run_sql("DROP TRIGGER hold");
    assert_eventually(counts_of("audit").ready == 201);
    two->asked->key_depth = 1;
    assert_eventually(two->held.count > 0 || *take(two));
    assert_string_equal(two->held.first->submitted.payload, "first");
}

/* Claims for `two`, and returns how many transactions that took. */
static int claim_with_no_time(struct claim *claim) {
    struct worker *worker = ((struct store *)two->backend)->worker;
    for (int rounds = 1;; rounds++) {
        change_begin(&change, &worker->db, clock_ms, INT64_MAX);
        change.until_ms = 0;
        int64_t next_ms = claim_jobs(worker, &change, worker->subscriptions, claim);
        assert_int_equal(change_commit(&change), ERRAND_OK);
        if (next_ms > clock_ms)
            return rounds;
    }
}

static void a_search_past_many_cancelled_jobs_goes_on_where_it_stopped(void **state) {
    (void)state;
    join(two, "work");
    submit("head", .key = "k");
    assert_takes(two, "head");
    submit_scattered(1000, NULL);
    control(ERRAND_ACTION_CANCEL, (errand_filter){.state = ERRAND_STATE_READY});
    submit("tail", .key = "k");
    struct claim claim = {10, SIZE_MAX, .key_depth = 1};
    assert_in_range(claim_with_no_time(&claim), 10, 20);
    assert_int_equal(claim.jobs.count, 0);
    conclude(two, "head", VERDICT_DONE);
    assert_eventually(*take(two));
    assert_string_equal(two->held.first->submitted.payload, "tail");
}

static void jobs_that_fall_due_together_are_moved_a_few_at_a_time(void **state) {
    (void)state;
    join(two, "work");
    errand_request requests[200];
    for (int i = 0; i < 200; i++)
        requests[i] = (errand_request){"work", .delay_ms = 1 + i};
    submit_all(requests, 200, NULL);
    clock_ms += SECOND;
    assert_in_range(claim_with_no_time(&(struct claim){.key_depth = 1}), 10, 20);
    assert_int_equal(run_sql("SELECT jobs FROM errand_counts WHERE state = 0"), 200);
}

static void pruning_pays_for_large_results(void **state) {
    (void)state;
    enum { JOBS = 20 };
    g_autofree char *result = g_malloc0(ERRAND_RESULT_MAX);
    errand_request requests[JOBS];
    for (int i = 0; i < JOBS; i++)
        requests[i] = (errand_request){.queue = "work"};
    submit_all(requests, JOBS, NULL);
    join(two, "work");
    take(two);
    for (int i = 0; i < JOBS; i++)
        errand_job_done(conclude(two, "", VERDICT_DONE), result, ERRAND_RESULT_MAX);
    take(two);
    restart(two);
    clock_ms += 100 * (int64_t)DAY;
    begin_with_no_time();
    assert_true(prune(&change, 0));
    commit();
    assert_in_range(run_sql("SELECT count(*) FROM errand_results"), JOBS / 2, JOBS - 1);
}

static size_t portion_after_its_time(const errand_request *requests, size_t count) {
    g_autofree errand_id *ids = g_new0(errand_id, count);
    begin_with_no_time();
    struct appender *appender = appender_create(&change);
    struct submission submission = {requests, count, .ids = ids};
    size_t stored = portion_add(appender, &submission, 0, 0);
    appender_finish(appender);
    commit();
    return stored;
}

static void a_long_commit_still_takes_a_small_batch_but_no_large_one(void **state) {
    (void)state;
    enum { LARGE = 5000 };
    g_autofree errand_request *requests = g_new(errand_request, LARGE);
    for (int i = 0; i < LARGE; i++)
        requests[i] = (errand_request){.queue = "work"};
    assert_int_equal(portion_after_its_time(requests, 100), 100);
    assert_int_equal(portion_after_its_time(requests, LARGE), 0);
}

/* The trigger makes the first job slow, as a million would be, and refuses the last. */
static size_t stored_before_a_failure(size_t count) {
    run_sql(
        "CREATE TRIGGER IF NOT EXISTS trouble BEFORE INSERT ON errand_jobs"
        " WHEN NEW.priority BEGIN SELECT iif(NEW.priority = 1, pause(), RAISE(ABORT, 'no')); END");
    g_autofree errand_request *requests = g_new(errand_request, count);
    g_autofree errand_id *ids = g_new0(errand_id, count);
    for (size_t i = 0; i < count; i++)
        requests[i] = (errand_request){"work", .priority = i == 0 ? 1 : i == count - 1 ? -1 : 0};
    struct submission submission = {requests, count, .ids = ids};
    assert_int_equal(one->backend->ops->put(one->backend, &submission), ERRAND_UNAVAILABLE);
    size_t stored = counts_of(NULL).ready;
    for (size_t i = 0; i < count; i++)
        assert_int_equal(ids[i].text[0] != 0, i < stored);
    return stored;
}

static void pause_a_while(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)context, (void)count, (void)arguments;
    g_usleep(200000);
}

static void only_a_huge_batch_is_stored_in_parts_and_its_ids_say_which(void **state) {
    (void)state;
    begin_with_no_time();
    sqlite3_create_function(change.db->handle, "pause", 0, SQLITE_UTF8, NULL, pause_a_while, NULL,
                            NULL);
    commit();
    assert_int_equal(stored_before_a_failure(WHOLE_JOBS_MAX), 0);
    assert_in_range(stored_before_a_failure(WHOLE_JOBS_MAX + 1), 1, WHOLE_JOBS_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        peers_test(a_worker_finishes_a_forget_that_was_interrupted),
        peers_test(a_new_handler_runs_nothing_until_it_has_all_the_kept_jobs),
        peers_test(a_search_past_many_cancelled_jobs_goes_on_where_it_stopped),
        peers_test(jobs_that_fall_due_together_are_moved_a_few_at_a_time),
        peers_test(pruning_pays_for_large_results),
        peers_test(a_long_commit_still_takes_a_small_batch_but_no_large_one),
        peers_test(only_a_huge_batch_is_stored_in_parts_and_its_ids_say_which),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
