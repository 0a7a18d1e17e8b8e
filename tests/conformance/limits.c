/* Every mode: executors, resources, concurrency, rates and batches. */
#include "rig.h"

#include <string.h>

static void hold_many(struct rig *rig, const char *queue, int count) {
    for (int i = 0; i < count; i++)
        submit(rig, "hold", .queue = queue);
}

static void a_stalled_executor_leaves_the_others_alone(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.slow.core-pool-size=2\nexecutors.slow.max-pool-size=2\n"
                       "handlers.notify.executor=slow");
    rig_start(rig, "notify work");
    hold_many(rig, "notify", 10);
    rig_submit_numbers(rig, 100, 0);
    assert_eventually(rig_run_count(rig) == 102);
    rig_release(rig);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 110);
}

static void jobs_wait_for_a_resource_without_holding_a_thread(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "resources.db=3\nhandlers.a.uses=db\nhandlers.b.uses=db\n"
                       "executors.default.core-pool-size=4\nexecutors.default.max-pool-size=4");
    rig_start(rig, "a b work");
    hold_many(rig, "a", 10);
    hold_many(rig, "b", 10);
    assert_eventually(rig_run_count(rig) == 3);
    rig_submit_numbers(rig, 50, 0);
    assert_eventually(rig_run_count(rig) == 53);
    int held = 0;
    for (size_t i = 0; i < 53; i++)
        held += strcmp(rig_run(rig, i)->payload, "hold") == 0;
    assert_int_equal(held, 3);
    rig_release(rig);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 70);
}

static errand_outcome take_a_while(errand_job *job, void *rig) {
    g_usleep(g_ascii_strtoull(errand_job_payload(job), NULL, 10));
    return rig_handle(job, rig);
}

/* Gives handlers a and b `count` jobs each. Neither may be left waiting for all of the other's. */
static void assert_turns_are_taken(struct rig *rig, int count, const char *microseconds) {
    rig_open(rig, "");
    assert_ok(errand_register(rig->e, "a", take_a_while, rig));
    assert_ok(errand_register(rig->e, "b", take_a_while, rig));
    for (int i = 0; i < 2 * count; i++)
        submit(rig, microseconds, .queue = i % 2 ? "b" : "a");
    assert_ok(errand_run_until_empty(rig->e));
    int turns = 0;
    for (int i = 1; i < 2 * count; i++)
        turns += strcmp(rig_run(rig, i)->handler, rig_run(rig, i - 1)->handler) != 0;
    assert_in_range(turns, MAX(count / 4, 2), 2 * count);
}

static void slow_handlers_take_turns_on_one_thread(void **state) {
    rig_configure(*state, "executors.default.core-pool-size=1\nexecutors.default.max-pool-size=1\n"
                          "handlers.a.concurrency=1\nhandlers.b.concurrency=1");
    assert_turns_are_taken(*state, 3, "400000");
}

static void handlers_on_different_executors_take_turns_at_a_resource(void **state) {
    rig_configure(*state, "resources.db=1\nhandlers.a.uses=db\nhandlers.b.uses=db\n"
                          "executors.other.core-pool-size=1\nhandlers.b.executor=other");
    assert_turns_are_taken(*state, 200, "1000");
}

static void concurrency_caps_a_handler(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.concurrency=2");
    rig_start(rig, "work");
    hold_many(rig, "work", 10);
    assert_eventually(rig_run_count(rig) == 2);
    rig_release(rig);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 10);
    assert_int_equal(rig->most_running, 2);
}

static void a_rate_spaces_jobs_out(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.rate=200/s");
    rig_start(rig, "work");
    int64_t start_ms = rig_now_ms();
    rig_submit_numbers(rig, 41, 0);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 41);
    assert_true(rig_run(rig, 40)->at_ms - start_ms >= 180);
}

static _Atomic size_t largest_batch;

static void handle_batch(errand_job *const *jobs, size_t count, void *rig) {
    largest_batch = MAX(largest_batch, count);
    for (size_t i = 0; i < count; i++)
        rig_handle(jobs[i], rig);
}

static void each_job_of_a_batch_has_its_own_outcome(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.batch=10\nhandlers.work.concurrency=1\n"
                       "handlers.work.backoff.initial=1ms");
    rig_open(rig, "");
    assert_ok(errand_register_batch(rig->e, "work", handle_batch, rig));
    submit(rig, "give up");
    submit(rig, "fail 1");
    rig_submit_numbers(rig, 1003, 0);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 1006);
    assert_int_equal(largest_batch, 10);
    assert_int_equal(rig_counts(rig, "work").dead, 1);
}

/* Does one job, and returns once it is told to stop if there are more. */
static void handle_first_only(errand_job *const *jobs, size_t count, void *rig) {
    rig_handle(jobs[0], rig);
    errand_job_done(jobs[0], NULL, 0);
    while (count > 1 && !errand_job_should_stop(jobs[1]))
        g_usleep(1000);
}

static void a_batch_that_stops_early_leaves_no_job_unrun(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.batch=3\nhandlers.work.concurrency=1\n"
                       "handlers.work.timeout=20ms\nhandlers.work.backoff.initial=1ms");
    rig_open(rig, "");
    assert_ok(errand_register_batch(rig->e, "work", handle_first_only, rig));
    rig_submit_numbers(rig, 3, 0);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 3);
}

static void keep_metrics(const errand_metrics *metrics, void *kept) {
    *(errand_metrics *)kept = *metrics;
}

static void metrics_count_every_run(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.backoff.initial=1ms");
    rig_start(rig, "work");
    submit(rig, "fail 2");
    submit(rig, "give up");
    assert_ok(errand_run_until_empty(rig->e));
    errand_metrics metrics = {0};
    errand_list_metrics(rig->e, keep_metrics, &metrics);
    assert_true(metrics.done == 1 && metrics.retried == 2 && metrics.dead == 1);
    uint64_t runs = 0;
    for (int i = 0; i < ERRAND_HISTOGRAM_BUCKETS; i++)
        runs += metrics.run.counts[i];
    assert_int_equal(runs, 4);
}

int test_limits(void) {
    const struct CMUnitTest limits[] = {
        rig_test(a_stalled_executor_leaves_the_others_alone),
        rig_test(jobs_wait_for_a_resource_without_holding_a_thread),
        rig_test(concurrency_caps_a_handler),
        rig_test(a_rate_spaces_jobs_out),
        rig_test(each_job_of_a_batch_has_its_own_outcome),
        rig_test(a_batch_that_stops_early_leaves_no_job_unrun),
        rig_test(metrics_count_every_run),
    };
    /* On Kafka one handler's group may join long before the other's, so no order can be expected.
     */
    const struct CMUnitTest turns[] = {
        rig_test(slow_handlers_take_turns_on_one_thread),
        rig_test(handlers_on_different_executors_take_turns_at_a_resource),
    };
    return cmocka_run_group_tests(limits, NULL, NULL) +
           (mode_under_test == MODE_KAFKA ? 0 : cmocka_run_group_tests(turns, NULL, NULL));
}
