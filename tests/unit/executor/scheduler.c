/* Delayed and repeating tasks. Only lower bounds on time are asserted, so load cannot fail them. */
#include "fixture.h"

#include <errand/scheduler.h>

enum { HOUR_MS = 3600000 };

static errand_status clock_now(void *unused, void **value) {
    (void)unused;
    return echo((void *)(intptr_t)now_ms(), value);
}

TEST(a_task_waits_out_its_delay_but_not_an_earlier_longer_one) {
    start_pool(sized(1, 1, 5));
    assert_ok(errand_executor_schedule_after(pool, probe(1), HOUR_MS, &probes[1].future));
    assert_ok(errand_executor_schedule_after(pool, probe(2), INT64_MAX, NULL));
    intptr_t start = (intptr_t)now_ms();
    assert_ok(
        errand_executor_schedule_after(pool, task_of(clock_now, NULL), 30, &probes[3].future));
    assert_true(value_of(probes[3].future) - start >= 30);

    assert_ok(errand_executor_shutdown(pool, false, PATIENCE_MS));
    assert_fails(probes[1].future, ERRAND_CANCELLED, "dropped");
    assert_int_equal(probes[1].dropped + probes[2].dropped, 2);
    assert_int_equal(errand_executor_schedule_after(pool, probe(4), 1, NULL), ERRAND_CLOSED);
}

TEST(due_tasks_wait_for_room_in_order_and_cancelled_ones_never_run) {
    start_pool(sized(1, 1, 1));
    submit_probes(1, 2);
    for (int number = 3; number <= 60; number++) {
        int64_t delay_ms = number % 3 ? number : HOUR_MS - number;
        assert_ok(
            errand_executor_schedule_after(pool, probe(number), delay_ms, &probes[number].future));
    }
    for (int number = 3; number <= 60; number += 3)
        assert_true(errand_future_cancel(probes[number].future));
    pause_ms(20);
    release_all();
    value_of(probes[59].future);
    for (int number = 1, rank = 0; number <= 60; number++) {
        assert_int_equal(probes[number].started, number % 3 ? ++rank : 0);
        assert_int_equal(probes[number].dropped, number % 3 == 0);
    }
    assert_int_equal(stats().rejected, 0);
}

TEST(a_fixed_delay_is_counted_from_the_end_of_a_run) {
    start_pool(sized(2, 2, 5));
    assert_ok(errand_executor_schedule_with_fixed_delay(pool, probe(1), 0, 30, &probes[1].future));
    WAIT_UNTIL(probes_started == 1);
    pause_ms(60);
    assert_int_equal(probes_started, 1);
    int64_t released_at = now_ms();
    release(1);
    WAIT_UNTIL(probes_started == 2);
    assert_true(now_ms() - released_at >= 30);
}

enum { PERIOD_MS = 20, LATE_RUNS = 10 };

/* Whatever is already due fires before a timer that is set later, however busy the machine is. */
static void wait_for_due_timers(void) {
    errand_future *marker = NULL;
    assert_ok(errand_executor_schedule_after(pool, task_of(echo, NULL), 0, &marker));
    value_of(marker);
    errand_future_unref(marker);
}

TEST(a_fixed_rate_catches_up_without_overlapping) {
    start_pool(sized(2, 2, 5));
    assert_ok(
        errand_executor_schedule_at_fixed_rate(pool, probe(1), 0, PERIOD_MS, &probes[1].future));
    WAIT_UNTIL(probes_started == 1);
    pause_ms(LATE_RUNS * PERIOD_MS);
    for (int run = 1; run <= LATE_RUNS; run++) {
        assert_int_equal(probes_started, run);
        release(1);
        WAIT_UNTIL(stats().completed >= 2UL * run - 1); /* the next run has been set */
        wait_for_due_timers();
        WAIT_UNTIL(stats().completed == 2UL * run);
        assert_true(stats().active_count > 0); /* and it did not wait for another period */
        WAIT_UNTIL(probes_started == run + 1);
    }
}

static void count_error(errand_status status, const char *message, void *errors) {
    (void)status;
    (void)message;
    count(errors, NULL);
}

TEST(a_series_outlives_failures_and_ends_when_cancelled) {
    static _Atomic int errors;
    errand_executor_options options = sized(1, 1, 5);
    options.on_error = count_error;
    options.data = &errors;
    start_pool(options);
    errand_future **series = &probes[1].future;
    assert_ok(
        errand_executor_schedule_at_fixed_rate(pool, task_of(fail_with, "again"), 0, 1, series));
    WAIT_UNTIL(errors >= 3);
    assert_true(errand_future_cancel(*series));
    wait_for_due_timers();
    int errors_at_cancel = errors;
    pause_ms(20);
    assert_int_equal(errors, errors_at_cancel);
}

TEST(shutdown_ends_a_series) {
    start_pool(sized(1, 1, 5));
    release(1);
    assert_ok(
        errand_executor_schedule_with_fixed_delay(pool, probe(1), 0, HOUR_MS, &probes[1].future));
    WAIT_UNTIL(probes[1].finished);
    assert_ok(errand_executor_shutdown(pool, false, PATIENCE_MS));
    assert_fails(probes[1].future, ERRAND_CANCELLED, "shut down");
    assert_int_equal(probes[1].dropped, 1);
}

TEST(refuses_impossible_times) {
    start_pool(sized(1, 1, 5));
    assert_error(errand_executor_schedule_after(pool, probe(1), -1, NULL), ERRAND_INVALID,
                 "negative");
    assert_error(errand_executor_schedule_at_fixed_rate(pool, probe(1), 0, 0, NULL), ERRAND_INVALID,
                 "1 ms");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(a_task_waits_out_its_delay_but_not_an_earlier_longer_one),
        RUN(due_tasks_wait_for_room_in_order_and_cancelled_ones_never_run),
        RUN(a_fixed_delay_is_counted_from_the_end_of_a_run),
        RUN(a_fixed_rate_catches_up_without_overlapping),
        RUN(a_series_outlives_failures_and_ends_when_cancelled),
        RUN(shutdown_ends_a_series),
        RUN(refuses_impossible_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
