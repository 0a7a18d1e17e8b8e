/* Memory mode: the executor's capacity and policy decide what is accepted. */
#include "rig.h"

#include <string.h>

static errand_status try_submit(struct rig *rig, const char *payload, const char *key) {
    return errand_submit(rig->e, &(errand_request){"work", payload, strlen(payload), .key = key},
                         NULL);
}

static void one_thread_and_one_place(struct rig *rig, const char *policy) {
    rig_configure(rig, "executors.default.core-pool-size=1\nexecutors.default.max-pool-size=1\n"
                       "executors.default.queue-capacity=1");
    assert_ok(errand_config_set(rig->config, "executors.default.rejection", policy));
    rig_start(rig, "work");
    submit(rig, "hold");
    assert_eventually(rig_run_count(rig) == 1);
    submit(rig, "queued");
}

static void assert_ran(struct rig *rig, const char *order, int cancelled) {
    rig_release(rig);
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), order);
    assert_int_equal(rig_counts(rig, "work").cancelled, cancelled);
}

static void the_pool_grows_only_once_its_queue_is_full(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.default.core-pool-size=2\nexecutors.default.max-pool-size=6\n"
                       "executors.default.queue-capacity=5");
    rig_start(rig, "work");
    for (size_t i = 1, started = 0; i <= 11; i++) {
        g_autofree char *payload = g_strdup_printf("hold%zu", i);
        submit(rig, payload);
        started += i <= 2 || i >= 8;
        assert_eventually(rig_run_count(rig) == started);
    }
    assert_int_equal(try_submit(rig, "twelfth", NULL), ERRAND_REJECTED);
    assert_string_equal(rig_order(rig), "hold1,hold2,hold8,hold9,hold10,hold11");
    assert_true(rig_counts(rig, "work").running == 6 && rig_counts(rig, "work").ready == 5);
}

static void abort_refuses_keyed_jobs_too(void **state) {
    one_thread_and_one_place(*state, "abort");
    assert_int_equal(try_submit(*state, "keyed", "k"), ERRAND_REJECTED);
    assert_contains(errand_last_error(), "executor default is full");
    assert_ran(*state, "hold,queued", 0);
}

static void caller_runs_runs_the_job_inside_the_submit(void **state) {
    one_thread_and_one_place(*state, "caller-runs");
    submit(*state, "mine");
    assert_string_equal(rig_order(*state), "hold,mine");
    assert_ran(*state, "hold,mine,queued", 0);
}

static void discard_cancels_the_newcomer(void **state) {
    one_thread_and_one_place(*state, "discard");
    submit(*state, "keyed", .key = "k");
    errand_future *future;
    assert_ok(errand_call(((struct rig *)*state)->e, &(errand_request){.queue = "work"}, &future));
    assert_int_equal(errand_future_wait(future, PATIENCE_MS, NULL), ERRAND_CANCELLED);
    errand_future_unref(future);
    assert_ran(*state, "hold,queued", 2);
}

static void discard_oldest_cancels_the_longest_queued(void **state) {
    one_thread_and_one_place(*state, "discard-oldest");
    submit(*state, "newer");
    assert_ran(*state, "hold,newer", 1);
}

static void block_waits_up_to_its_limit(void **state) {
    rig_configure(*state, "executors.default.block-timeout=10ms");
    one_thread_and_one_place(*state, "block");
    assert_int_equal(try_submit(*state, "late", NULL), ERRAND_REJECTED);
    assert_ran(*state, "hold,queued", 0);
}

static void a_refused_job_reaches_none_of_its_handlers(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.small.core-pool-size=1\nexecutors.small.max-pool-size=1\n"
                       "executors.small.queue-capacity=0\nhandlers.mail.executor=small\n"
                       "handlers.mail.queue=work\nhandlers.mail.start=now");
    rig_start(rig, "work mail");
    submit(rig, "hold");
    assert_int_equal(try_submit(rig, "refused", NULL), ERRAND_REJECTED);
    assert_ran(rig, "hold,hold", 0);
}

static void a_queue_with_no_handler_is_refused(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "mail");
    assert_int_equal(try_submit(rig, "lost", NULL), ERRAND_NOT_FOUND);
}

static void closing_runs_what_falls_due_in_time_and_reports_the_rest(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "await-termination=1h");
    rig_open(rig, "work");
    submit(rig, "soon", .delay_ms = 20);
    submit(rig, "tomorrow", .delay_ms = DAY);
    assert_int_equal(errand_close(g_steal_pointer(&rig->e)), ERRAND_TIMED_OUT);
    assert_string_equal(rig_order(rig), "soon");
    assert_true(rig_saw_event(rig, "cancelled"));
}

static void a_synchronous_executor_runs_first_attempts_inside_the_submit(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.default.strategy=synchronous\nhandlers.work.backoff.initial=1h");
    rig_open(rig, "work");
    submit(rig, "fail 1");
    assert_int_equal(rig_run_count(rig), 1);
    rig_pass_time(rig, DAY);
    assert_ran(rig, "fail 1,fail 1", 0);
}

static void a_step_back_of_the_clock_holds_up_no_waiting_job(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    submit(rig, "hold", .key = "k");
    submit(rig, "next", .key = "k");
    rig_pass_time(rig, -DAY);
    assert_ran(rig, "hold,next", 0);
}

static void copies_that_nobody_watches_are_not_kept_for_long(void **state) {
    struct rig *rig = *state;
    g_autofree char *megabyte = g_strnfill(ERRAND_PAYLOAD_MAX, 'x');
    rig_configure(rig, "handlers.mail.queue=work\nhandlers.mail.start=now");
    rig_start(rig, "work mail");
    for (int i = 0; i < 20; i++) {
        errand_id id = submit(rig, megabyte, .awaited = true);
        if (i % 2)
            assert_ok(errand_run_until_empty(rig->e));
        errand_future *future;
        assert_ok(errand_watch(rig->e, "work", &id, 1, &future));
        assert_ok(errand_future_wait(future, PATIENCE_MS, NULL));
        errand_future_unref(future);
    }
    assert_int_equal(rig_list(rig, (errand_filter){0}).count, 8);
}

static void payloads_are_bounded_in_bytes_however_they_wait(void **state) {
    struct rig *rig = *state;
    g_autofree char *large = g_strnfill(900000, 'x');
    memcpy(large, (char[]){'h', 'o', 'l', 'd'}, 4);
    rig_start(rig, "work");
    int accepted = 0;
    for (errand_status status = ERRAND_OK; status == ERRAND_OK && accepted < 1000;
         accepted += !status) {
        errand_request request = {"work", large, strlen(large),
                                  .key = accepted % 3 == 1 ? "k" : NULL,
                                  .delay_ms = accepted % 3 == 2 ? HOUR : 0};
        status = errand_submit(rig->e, &request, NULL);
    }
    assert_int_equal(accepted, (256 << 20) / 900000);
    assert_contains(errand_last_error(), "MB of payloads");

    rig_release(rig);
    assert_eventually(try_submit(rig, large, NULL) == ERRAND_OK);
}

static errand_outcome fan_out(errand_job *job, void *context) {
    struct rig *rig = context;
    for (int i = 0; i < 5 && errand_job_size(job) > 0; i++)
        if (errand_submit(rig->e, &(errand_request){.queue = "work"}, NULL))
            return errand_job_give_up(job, "%s", errand_last_error());
    return rig_handle(job, rig);
}

static void a_handler_does_not_wait_for_room_that_only_it_can_make(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.default.max-pool-size=1\nexecutors.default.queue-capacity=1\n"
                       "executors.default.rejection=block");
    rig_open(rig, "");
    assert_ok(errand_register(rig->e, "work", fan_out, rig));
    submit(rig, "parent");
    assert_eventually(rig_counts(rig, "work").done == 6);
}

static void hung_jobs_and_a_full_queue_shut_no_other_handler_out(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.default.max-pool-size=1\nexecutors.default.queue-capacity=1");
    rig_start(rig, "work mail");
    submit(rig, "hold");
    submit(rig, "queued");
    assert_eventually(errand_submit(rig->e, &(errand_request){.queue = "mail"}, NULL) == ERRAND_OK);
    assert_eventually(rig_counts(rig, "mail").done == 1);
}

static void no_two_runs_give_out_the_same_id(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    errand_id first = submit(rig, "first");
    rig_open(rig, "work");
    assert_string_not_equal(first.text, submit(rig, "second").text);
    assert_int_equal(rig_show(rig, first).count, 0);
}

int test_memory_only(void) {
    const struct CMUnitTest memory_only[] = {
        rig_test(the_pool_grows_only_once_its_queue_is_full),
        rig_test(abort_refuses_keyed_jobs_too),
        rig_test(caller_runs_runs_the_job_inside_the_submit),
        rig_test(discard_cancels_the_newcomer),
        rig_test(discard_oldest_cancels_the_longest_queued),
        rig_test(block_waits_up_to_its_limit),
        rig_test(a_refused_job_reaches_none_of_its_handlers),
        rig_test(a_synchronous_executor_runs_first_attempts_inside_the_submit),
        rig_test(a_step_back_of_the_clock_holds_up_no_waiting_job),
        rig_test(payloads_are_bounded_in_bytes_however_they_wait),
        rig_test(a_handler_does_not_wait_for_room_that_only_it_can_make),
        rig_test(hung_jobs_and_a_full_queue_shut_no_other_handler_out),
        rig_test(no_two_runs_give_out_the_same_id),
        rig_test(a_queue_with_no_handler_is_refused),
        rig_test(closing_runs_what_falls_due_in_time_and_reports_the_rest),
        rig_test(copies_that_nobody_watches_are_not_kept_for_long),
    };
    return cmocka_run_group_tests(memory_only, NULL, NULL);
}
