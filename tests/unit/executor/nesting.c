/* Tasks that wait for other tasks of the same pool. */
#include "fixture.h"

#include <errand/scheduler.h>

enum { THREADS = 3 };
enum way { DIRECTLY, WITH_A_LIMIT, THROUGH_THEN, THROUGH_ALL_OF, THROUGH_ANY_OF, DELAYED, WAYS };

static pthread_barrier_t all_threads_taken;

static errand_status pass_on(void *input, void *unused, void **value) {
    (void)unused;
    return echo(input, value);
}

static errand_status await_child(void *argument, void **value) {
    enum way way = (enum way)(intptr_t)argument;
    pthread_barrier_wait(&all_threads_taken);
    errand_future *child = NULL;
    errand_future *derived = NULL;
    if (way == DELAYED)
        errand_executor_schedule_after(pool, task_of(echo, argument), 5, &child);
    else
        errand_executor_submit(pool, task_of(echo, argument), &child);
    if (way == THROUGH_THEN)
        errand_future_then(child, pass_on, NULL, &derived);
    if (way == THROUGH_ALL_OF)
        errand_future_all_of(&child, 1, &derived);
    if (way == THROUGH_ANY_OF)
        errand_future_any_of(&child, 1, &derived);
    errand_future_wait(derived ? derived : child,
                       way == WITH_A_LIMIT ? PATIENCE_MS : ERRAND_FOREVER, NULL);
    errand_status status = errand_future_wait(child, 0, value);
    errand_future_unref(derived);
    errand_future_unref(child);
    return status;
}

TEST(children_run_when_every_thread_waits_for_one) {
    start_pool(sized(THREADS, THREADS, 100));
    pthread_barrier_init(&all_threads_taken, NULL, THREADS);
    for (intptr_t way = 0; way < WAYS; way++) {
        struct probe *parents = &probes[way * THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_ok(errand_executor_submit(pool, task_of(await_child, (void *)way),
                                             &parents[i].future));
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(value_of(parents[i].future), way);
    }
    assert_int_equal(stats().largest_pool_size, THREADS);
}

static errand_status fibonacci(void *argument, void **value) {
    intptr_t n = (intptr_t)argument;
    if (n < 2)
        return echo(argument, value);
    errand_future *halves[2] = {NULL, NULL};
    void *values[2] = {NULL, NULL};
    errand_status status = ERRAND_OK;
    for (int i = 0; i < 2 && status == ERRAND_OK; i++)
        status = errand_executor_submit(pool, task_of(fibonacci, (void *)(n - 1 - i)), &halves[i]);
    for (int i = 0; i < 2; i++) {
        if (status == ERRAND_OK)
            status = errand_future_wait(halves[i], ERRAND_FOREVER, &values[i]);
        errand_future_unref(halves[i]);
    }
    *value = (void *)((intptr_t)values[0] + (intptr_t)values[1]);
    return status;
}

TEST(tasks_run_by_their_waiter_leave_room_in_the_queue) {
    start_pool(sized(2, 2, 100));
    assert_int_equal(run_on_pool(fibonacci, (void *)20), 6765);
    assert_ok(errand_executor_shutdown(pool, false, PATIENCE_MS));
    assert_int_equal(stats().completed, 21891);
    assert_int_equal(stats().queue_size, 0);
}

static errand_status wait_briefly_for_third(void *unused, void **value) {
    (void)unused;
    submit_probe(3);
    return echo((void *)(intptr_t)errand_future_wait(probes[3].future, 20, NULL), value);
}

TEST(a_limited_wait_keeps_its_limit_while_other_threads_work) {
    start_pool(sized(2, 2, 5));
    submit_probes(1, 1);
    assert_int_equal(run_on_pool(wait_briefly_for_third, NULL), ERRAND_TIMED_OUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(children_run_when_every_thread_waits_for_one),
        RUN(tasks_run_by_their_waiter_leave_room_in_the_queue),
        RUN(a_limited_wait_keeps_its_limit_while_other_threads_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
