#include "backends/kafka/waiting_room.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void arrive(struct waiting_room *room, const char *id, const char *handler,
                   const char *result) {
    GArray *resolved = outcomes_create();
    waiting_room_arrive(room,
                        (struct arrival){id, handler, ERRAND_STATE_DONE, result, strlen(result),
                                         strcmp(handler, "mail") == 0, false},
                        true, resolved);
    outcomes_deliver(resolved);
}

static errand_future *watch(struct waiting_room *room, const char *id, const char *handler,
                            bool will_arrive) {
    errand_future *future = NULL;
    assert_int_equal(errand_future_create(&future), ERRAND_OK);
    GArray *resolved = outcomes_create();
    assert_int_equal(waiting_room_wait(room, id, handler, future, resolved), will_arrive);
    outcomes_deliver(resolved);
    return future;
}

static void assert_result(errand_future *future, const char *result) {
    void *value = NULL;
    assert_int_equal(errand_future_wait(future, 0, &value), ERRAND_OK);
    assert_string_equal(((errand_result *)value)->data, result);
    errand_future_unref(future);
}

static void an_outcome_may_come_before_its_future_or_after(void **state) {
    (void)state;
    struct waiting_room *room = waiting_room_create();
    uint64_t era = waiting_room_era(room);
    arrive(room, "early", "mail", "one");
    waiting_room_expect(room, "early", era);
    waiting_room_expect(room, "late", era);
    assert_result(watch(room, "early", NULL, true), "one");

    errand_future *late = watch(room, "late", "points", true);
    arrive(room, "late", "mail", "another handler's");
    assert_false(errand_future_is_done(late));
    arrive(room, "late", "points", "two");
    assert_result(late, "two");
    waiting_room_destroy(room);
}

static void an_outcome_that_was_forgotten_is_looked_up(void **state) {
    (void)state;
    struct waiting_room *room = waiting_room_create();
    uint64_t era = waiting_room_era(room);
    g_autofree char *large = g_strnfill(ERRAND_RESULT_MAX, 'x');
    for (int i = 0; i < 40; i++) {
        g_autofree char *id = g_strdup_printf("job-%d", i);
        arrive(room, id, "mail", large);
    }
    waiting_room_expect(room, "job-0", era);
    errand_future *forgotten = watch(room, "job-0", NULL, false);
    errand_future *abandoned = watch(room, "job-1", NULL, false);
    assert_result(watch(room, "job-39", NULL, true), large);
    errand_future_cancel(abandoned);

    g_autoptr(GPtrArray) routes = g_ptr_array_new();
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(errand_id));
    waiting_room_sweep(room, routes, ids);
    assert_int_equal(ids->len, 1);
    assert_string_equal(g_array_index(ids, errand_id, 0).text, "job-0");
    waiting_room_destroy(room);
    assert_int_equal(errand_future_wait(forgotten, 0, NULL), ERRAND_CLOSED);
    errand_future_unref(forgotten);
    errand_future_unref(abandoned);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outcome_may_come_before_its_future_or_after),
        cmocka_unit_test(an_outcome_that_was_forgotten_is_looked_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
