/* Every mode: a job runs, and ends in a way that someone can see. */
#include "rig.h"

#include <string.h>

static errand_future *call(struct rig *rig, const char *payload) {
    errand_future *future = NULL;
    assert_ok(
        errand_call(rig->e, &(errand_request){"work", payload, .size = strlen(payload)}, &future));
    return future;
}

static void assert_dies_of(errand_future *future, const char *error) {
    assert_int_equal(errand_future_wait(future, PATIENCE_MS, NULL), ERRAND_FAILED);
    assert_string_equal(errand_last_error(), error);
    errand_future_unref(future);
}

static void a_job_reaches_its_handler_byte_for_byte(void **state) {
    struct rig *rig = *state;
    static const char payload[] = "{\"n\": 19.99}\0\xff\n";
    const char *trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    rig_start(rig, "work");
    errand_id id = submit(rig, payload, .size = sizeof payload, .key = "k", .traceparent = trace);
    assert_ok(errand_run_until_empty(rig->e));

    assert_int_equal(rig_run_count(rig), 1);
    const struct run *run = rig_run(rig, 0);
    assert_int_equal(run->size, sizeof payload);
    assert_memory_equal(run->payload, payload, sizeof payload);
    assert_string_equal(run->id, id.text);
    assert_string_equal(run->key, "k");
    assert_string_equal(run->traceparent, trace);
    assert_int_equal(run->attempt, 1);
}

static void payloads_and_results_may_be_empty_or_at_the_limit(void **state) {
    struct rig *rig = *state;
    g_autofree char *largest = g_strnfill(ERRAND_PAYLOAD_MAX, 'x');
    memcpy(largest, (char[]){'e', 'c', 'h', 'o'}, 4);
    rig_start(rig, "work");
    const char *payloads[] = {"", largest};
    for (size_t i = 0; i < G_N_ELEMENTS(payloads); i++) {
        errand_future *future = call(rig, payloads[i]);
        void *value;
        assert_ok(errand_future_wait(future, PATIENCE_MS, &value));
        const errand_result *result = value;
        assert_int_equal(result->size, strlen(payloads[i]));
        assert_true(strcmp(result->data, payloads[i]) == 0);
        errand_future_unref(future);
    }
}

static errand_outcome fail_with_payload(errand_job *job, void *unused) {
    (void)unused;
    return (errand_outcome)errand_fail(ERRAND_UNAVAILABLE, "%s", errand_job_payload(job));
}

static void a_returned_status_is_a_retry_whose_error_arrives_whole(void **state) {
    struct rig *rig = *state;
    g_autofree char *longest = g_strnfill(ERRAND_ERROR_MAX, 'e');
    rig_configure(rig, "handlers.work.max-attempts=2\nhandlers.work.backoff.initial=1ms");
    rig_open(rig, "");
    assert_ok(errand_register(rig->e, "work", fail_with_payload, NULL));
    assert_ok(errand_start(rig->e));
    assert_dies_of(call(rig, longest), longest);
    assert_eventually(rig_list(rig, (errand_filter){.state = ERRAND_STATE_DEAD}).attempts == 2);
}

static void many_jobs_each_run_once(void **state) {
    struct rig *rig = *state;
    enum { JOBS = 20000 };
    rig_start(rig, "work");
    rig_submit_numbers(rig, JOBS, 0);
    assert_ok(errand_run_until_empty(rig->e));

    assert_int_equal(rig_run_count(rig), JOBS);
    g_autoptr(GHashTable) payloads = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < JOBS; i++) {
        assert_true(g_hash_table_add(payloads, rig_run(rig, i)->payload));
        assert_true(g_hash_table_add(ids, rig_run(rig, i)->id));
    }
}

static void a_failed_job_comes_back_after_a_wait_that_doubles(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.backoff.initial=1h\nhandlers.work.backoff.max=1d");
    rig_start(rig, "work");
    errand_id id = submit(rig, "fail 2");
    for (size_t runs = 1; runs <= 2; runs++) {
        assert_eventually(rig_run_count(rig) == runs && rig_counts(rig, "work").delayed == 1);
        rig_pass_time(rig, runs * HOUR - 50);
        g_usleep(10000); /* a chance to be early */
        rig_pass_time(rig, runs * HOUR / 4 + SECOND);
        assert_eventually(rig_run_count(rig) == runs + 1);
        assert_true(rig_run(rig, runs)->at_ms >= rig_run(rig, runs - 1)->at_ms + (int)runs * HOUR);
    }
    assert_int_equal(rig_run(rig, 2)->attempt, 3);
    assert_string_equal(rig_run(rig, 2)->id, id.text);
}

static void a_job_is_dead_when_its_attempts_are_spent(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.max-attempts=3\nhandlers.work.backoff.initial=1ms");
    rig_start(rig, "work");
    assert_dies_of(call(rig, "fail 99"), "attempt 3 failed");
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 3);
    assert_int_equal(rig_counts(rig, "work").dead, 1);
    assert_true(rig_saw_event(rig, "retry") && rig_saw_event(rig, "dead"));
}

static void a_job_that_gives_up_is_not_retried(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    assert_dies_of(call(rig, "give up"), "no use: give up");
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 1);
}

static void a_postponed_job_spends_no_attempt(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.max-attempts=1");
    rig_start(rig, "work");
    submit(rig, "later 30");
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run(rig, 1)->attempt, 1);
    assert_true(rig_run(rig, 1)->at_ms >= rig_run(rig, 0)->at_ms + 30);
}

static void a_job_that_overruns_is_stopped(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.timeout=20ms\nhandlers.work.max-attempts=2\n"
                       "handlers.work.backoff.initial=1ms");
    rig_start(rig, "work");
    assert_dies_of(call(rig, "hold"), "timed out after 0.02 s");
    assert_int_equal(rig_run_count(rig), 2);
}

static void each_handler_of_a_queue_has_its_own_copy_and_its_own_fate(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.mail.queue=work\nhandlers.mail.start=oldest\n"
                       "handlers.mail.max-attempts=1\nhandlers.work.backoff.initial=1ms");
    rig_start(rig, "work mail");
    errand_id id = submit(rig, "fail 1", .awaited = true);
    errand_future *mail, *work;
    assert_ok(errand_watch(rig->e, "mail", &id, 1, &mail));
    assert_ok(errand_watch(rig->e, "work", &id, 1, &work));
    assert_dies_of(mail, "attempt 1 failed");
    assert_ok(errand_future_wait(work, PATIENCE_MS, NULL));
    errand_future_unref(work);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 3);
}

static void closing_resolves_every_future(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    errand_future *future;
    assert_ok(errand_call(rig->e, &(errand_request){"work", .delay_ms = DAY}, &future));
    errand_close(g_steal_pointer(&rig->e));
    assert_true(errand_future_is_done(future));
    assert_int_not_equal(errand_future_wait(future, 0, NULL), ERRAND_OK);
    errand_future_unref(future);
}

static void a_job_that_succeeded_in_the_end_has_no_error_to_match(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.backoff.initial=1ms");
    rig_start(rig, "work");
    errand_id id = submit(rig, "fail 1");
    assert_ok(errand_run_until_empty(rig->e));
    errand_filter filter = {.error = "attempt 1 failed"};
    assert_int_equal(rig_list(rig, filter).count, 0);
    filter.ids = &id;
    filter.id_count = 1;
    assert_int_equal(rig_list(rig, filter).count, 0);
}

int test_outcomes(void) {
    const struct CMUnitTest outcomes[] = {
        rig_test(a_job_reaches_its_handler_byte_for_byte),
        rig_test(payloads_and_results_may_be_empty_or_at_the_limit),
        rig_test(a_returned_status_is_a_retry_whose_error_arrives_whole),
        rig_test(many_jobs_each_run_once),
        rig_test(a_failed_job_comes_back_after_a_wait_that_doubles),
        rig_test(a_job_is_dead_when_its_attempts_are_spent),
        rig_test(a_job_that_gives_up_is_not_retried),
        rig_test(a_postponed_job_spends_no_attempt),
        rig_test(a_job_that_overruns_is_stopped),
        rig_test(each_handler_of_a_queue_has_its_own_copy_and_its_own_fate),
        rig_test(closing_resolves_every_future),
        rig_test(a_job_that_succeeded_in_the_end_has_no_error_to_match),
    };
    return cmocka_run_group_tests(outcomes, NULL, NULL);
}
