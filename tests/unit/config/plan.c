/* Workers that are running when the rule changes: reloads, rolling deploys and clock steps. The
 * store here is one row, which answers as job/tick.h says that a back end does. */
#include "schedules/plan.h"

#include "checks.h"

enum { MINUTE = 60000, HOUR = 60 * MINUTE, START = 100 * HOUR };

static const struct schedule_settings hourly = {"s", "q", "", .every_ms = HOUR};
static const struct schedule_settings often = {"s", "q", "", .every_ms = INT64_C(7) * MINUTE};
static const uint32_t identity[2];

static struct {
    int64_t now_ms, last_ms;
    char note[NOTE_SIZE];
    int jobs;
} store;

static int set_up(void **state) {
    (void)state;
    memset(&store, 0, sizeof store);
    store.now_ms = START;
    return 0;
}

static void round_of(struct plan *plan) {
    plan_learn(plan, store.last_ms, *store.note ? store.note : NULL, store.now_ms);
    for (struct tick tick; plan_next_write(plan, store.now_ms, &tick); plan_settle(plan, &tick)) {
        if (tick.is_note_only || tick.last_ms == store.last_ms)
            g_strlcpy(store.note, tick.note, sizeof store.note);
        if (!tick.is_note_only && tick.last_ms == store.last_ms) {
            store.last_ms = store.now_ms;
            store.jobs += tick.request != NULL;
        }
        tick_settle(&tick, store.last_ms);
    }
}

static void reload(struct plan *plan, const struct schedule_settings *settings) {
    plan_carry(plan, settings, identity, true, store.now_ms);
    round_of(plan);
}

static struct plan *start(const struct schedule_settings *settings) {
    struct plan *plan = plan_create("s");
    reload(plan, settings);
    return plan;
}

/* `other` may be NULL. */
static void pass_minutes(int minutes, struct plan *plan, struct plan *other) {
    while (minutes-- > 0) {
        store.now_ms += MINUTE;
        round_of(plan);
        if (other)
            round_of(other);
    }
}

static void a_reload_neither_loses_nor_doubles_a_tick(void **state) {
    (void)state;
    struct plan *plan = start(&hourly);
    store.now_ms += HOUR; /* it falls due while the schedules are suspended */
    reload(plan, &hourly);
    reload(plan, &hourly);
    assert_int_equal(store.jobs, 1);
    plan_destroy(plan);
}

static void a_reload_with_another_rule_or_none_starts_afresh(void **state) {
    (void)state;
    struct plan *plan = start(&hourly);
    pass_minutes(50, plan, NULL);
    reload(plan, &often);
    plan_drop(plan, store.now_ms);
    pass_minutes(90, plan, NULL);
    reload(plan, &often);
    assert_int_equal(store.jobs, 0);
    pass_minutes(7, plan, NULL);
    assert_int_equal(store.jobs, 1);
    plan_destroy(plan);
}

static void in_a_rolling_deploy_each_rule_fires_at_its_own_times(void **state) {
    (void)state;
    struct plan *old = start(&hourly);
    pass_minutes(50, old, NULL);
    struct plan *new = start(&often);
    assert_int_equal(store.jobs, 0);
    for (int i = 0; i < 1000; i++) {
        int before = store.jobs;
        pass_minutes(1, i % 2 ? old : new, i % 2 ? new : old);
        bool is_due = store.now_ms % hourly.every_ms == 0 || store.now_ms % often.every_ms == 0;
        assert_int_equal(store.jobs - before, is_due);
    }
    plan_destroy(old);
    plan_destroy(new);
}

static void the_rule_of_the_worker_that_stays_is_the_one_in_force(void **state) {
    (void)state;
    struct plan *stays = start(&hourly);
    plan_destroy(start(&often)); /* rolled back */
    pass_minutes(50, stays, NULL);
    plan_destroy(start(&often)); /* and tried again */
    assert_int_equal(store.jobs, 0);

    pass_minutes(1, stays, NULL);
    plan_destroy(stays);
    store.now_ms += HOUR;
    plan_destroy(start(&hourly));
    assert_int_equal(store.jobs, 1);
}

static void a_removal_outlasts_the_workers_that_still_have_the_schedule(void **state) {
    (void)state;
    struct plan *old = start(&hourly), *new = start(&hourly);
    plan_drop(new, store.now_ms);
    pass_minutes(10, new, old);
    plan_destroy(old);
    pass_minutes(100, new, NULL);
    assert_false(plan_is_live(new, store.now_ms));
    plan_destroy(new);
    plan_destroy(start(&hourly));
    assert_int_equal(store.jobs, 0);
}

static void an_edit_made_by_a_clock_that_was_ahead_does_not_silence_it(void **state) {
    (void)state;
    plan_destroy(start(&often));
    store.now_ms += INT64_C(500) * HOUR;
    plan_destroy(start(&hourly));
    store.now_ms = START;
    struct plan *plan = start(&hourly);
    pass_minutes(120, plan, NULL);
    assert_int_equal(store.jobs, 2);
    plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_reload_neither_loses_nor_doubles_a_tick, set_up),
        cmocka_unit_test_setup(a_reload_with_another_rule_or_none_starts_afresh, set_up),
        cmocka_unit_test_setup(in_a_rolling_deploy_each_rule_fires_at_its_own_times, set_up),
        cmocka_unit_test_setup(the_rule_of_the_worker_that_stays_is_the_one_in_force, set_up),
        cmocka_unit_test_setup(a_removal_outlasts_the_workers_that_still_have_the_schedule, set_up),
        cmocka_unit_test_setup(an_edit_made_by_a_clock_that_was_ahead_does_not_silence_it, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
