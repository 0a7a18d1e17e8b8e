/* Unique jobs: which twin absorbs a submit, and that two twins never run side by side. */
#include "peers.h"

#include "backends/sqlite/jobs/append.h"
#include "backends/sqlite/store.h"

static struct peer *const one = &peers[0], *const two = &peers[1];

static bool absorbed;

#define twin(...) submit(__VA_ARGS__, .unique = "u", .absorbed = &absorbed)

static const char *finish(struct peer *peer, const char *payload) {
    conclude(peer, payload, VERDICT_DONE);
    return take(peer);
}

static void a_waiting_twin_absorbs_and_is_brought_forward_but_never_put_back(void **state) {
    (void)state;
    join(one, "work");
    errand_id first = twin("first", .delay_ms = DAY);
    assert_false(absorbed);
    assert_same_id(twin("sooner", .at_ms = clock_ms + HOUR), first);
    assert_true(absorbed);
    assert_same_id(twin("later", .delay_ms = 2 * DAY), first);
    clock_ms += HOUR - 1;
    assert_takes(one, "");
    clock_ms++;
    assert_takes(one, "first");
    join(two, "audit");
    assert_takes(two, "first");
}

static void a_twin_takes_the_higher_priority_and_leaves_its_neighbours_alone(void **state) {
    (void)state;
    errand_request batch[] = {{"work", "a", 1, .unique = "a"},
                              {"work", "b", 1, .unique = "u"},
                              {"work", "c", 1, .unique = "c"}};
    submit_all(batch, 3, NULL);
    twin("urgent", .priority = 5);
    twin("idle", .priority = -5);
    join(one, "work");
    assert_takes(one, "b,a,c");
}

static void a_running_twin_is_followed_by_one_job_on_any_worker(void **state) {
    (void)state;
    join(one, "work");
    join(two, "work");
    errand_id first = twin("first", .key = "k");
    assert_takes(one, "first");
    errand_id second = twin("second", .key = "k");
    assert_false(absorbed);
    assert_other_id(second, first);
    submit("bystander");
    assert_takes(one, "bystander");
    assert_same_id(twin("third", .key = "k"), second);
    assert_takes(two, "");

    conclude(one, "first", VERDICT_RELEASE); /* it was only claimed ahead */
    assert_takes(one, "first");
    assert_takes(two, "");
    one->asked->room = 0;
    finish(one, "first");
    assert_takes(two, "second");
}

static void a_twin_that_backs_off_runs_now_and_gets_its_attempts_back(void **state) {
    (void)state;
    join(one, "work");
    errand_id id = twin("job");
    for (int i = 0; i < 3; i++) {
        clock_ms += HOUR;
        assert_takes(one, "job");
        retry_in(one, "job", HOUR, "down");
        assert_takes(one, "");
    }
    assert_same_id(twin("again"), id);
    assert_takes(one, "job");
    assert_int_equal(one->held.first->attempts_spent, 1);
}

static void a_submit_brings_forward_the_twin_that_its_twin_waits_for(void **state) {
    (void)state;
    join(one, "work");
    twin("first");
    assert_takes(one, "first");
    twin("second");
    retry_in(one, "first", HOUR, "down");
    one->asked->room = 0;
    take(one);
    one->asked->room = 10;
    twin("third");
    assert_true(absorbed);
    assert_takes(one, "first");
    assert_string_equal(finish(one, "first"), "second");
}

static void a_twin_that_one_handler_has_begun_absorbs_nothing(void **state) {
    (void)state;
    join(one, "work");
    join(two, "audit");
    twin("old");
    assert_takes(one, "old");
    finish(one, "old");
    twin("new");
    assert_false(absorbed);
    assert_takes(one, "new");
    assert_takes(two, "old");
    assert_string_equal(finish(two, "old"), "new");
}

static void a_new_handler_runs_kept_twins_one_after_the_other(void **state) {
    (void)state;
    join(one, "work");
    for (const char *const *name = (const char *[]){"a", "b", NULL}; *name; name++) {
        twin(*name);
        assert_takes(one, *name);
        finish(one, *name);
    }
    join(two, "audit");
    assert_takes(two, "a");
    assert_string_equal(finish(two, "a"), "b");
}

static void a_retried_dead_twin_never_runs_beside_a_later_one(void **state) {
    (void)state;
    join(one, "work");
    join(two, "work");
    errand_id dead = twin("dead");
    take(one);
    conclude(one, "dead", VERDICT_DEAD);
    take(one);
    twin("second");
    assert_takes(one, "second");
    act_on(ERRAND_ACTION_RETRY, dead);
    for (struct peer *peer = one; peer <= two; peer++, clock_ms += SECOND)
        assert_takes(peer, "");
    assert_string_equal(finish(one, "second"), "dead");

    twin("third");
    for (struct peer *peer = one; peer <= two; peer++, clock_ms += SECOND)
        assert_takes(peer, "");
    assert_string_equal(finish(one, "dead"), "third");
}

static void a_removed_twin_does_not_hide_a_running_one(void **state) {
    (void)state;
    join(one, "work");
    errand_id first = twin("first");
    take(one);
    act_on(ERRAND_ACTION_CANCEL, first); /* it goes on until its handler returns */
    act_on(ERRAND_ACTION_DELETE, twin("second"));
    act_on(ERRAND_ACTION_DELETE, submit("pruned"));
    assert_eventually(run_sql("SELECT count(*) FROM errand_jobs") == 2);
    twin("third");
    assert_takes(one, "");
    assert_string_equal(finish(one, "first"), "third");
}

static void twins_in_one_batch_make_one_job_that_is_due_with_the_soonest(void **state) {
    (void)state;
    bool flags[5];
    errand_request batch[] = {{"work", "a", 1, .unique = "a", .delay_ms = DAY},
                              {"work", "b", 1, .unique = "b", .delay_ms = DAY},
                              {"work", "x", 1, .unique = "a", .delay_ms = DAY},
                              {"work", "y", 1, .unique = "b"},
                              {"work", "c", 1, .unique = "c", .delay_ms = DAY}};
    for (int i = 0; i < 5; i++)
        batch[i].absorbed = &flags[i];
    errand_id ids[5];
    submit_all(batch, 5, ids);
    assert_memory_equal(flags, ((bool[]){false, false, true, true, false}), sizeof flags);
    assert_same_id(ids[2], ids[0]);
    assert_same_id(ids[3], ids[1]);
    join(one, "work");
    assert_takes(one, "b");
    assert_int_equal(counts_of("work").delayed, 2);
}

static void a_follow_up_awaits_and_counts_the_job_that_absorbed_its_own(void **state) {
    (void)state;
    errand_group groups[] = {{1, .then_queue = "report"}, {3, .then_queue = "report"}};
    join(one, "work");
    join(two, "report");
    for (int i = 0; i < 4; i++)
        twin("shared", .group = &groups[i % 2]);
    submit("own", .group = &groups[1]);
    for (int i = 0; i < 2; i++)
        assert_int_equal(one->backend->ops->close_group(one->backend, &groups[i], true), ERRAND_OK);
    assert_takes(one, "shared,own");
    finish(one, "own");
    assert_takes(two, "");
    conclude(one, "shared", VERDICT_DEAD);
    take(one);
    assert_takes(two, "{\"done\":0,\"dead\":1,\"cancelled\":0},"
                      "{\"done\":1,\"dead\":1,\"cancelled\":0}");
}

static void tick(const char *payload) {
    struct store *store = (struct store *)one->backend;
    struct change change;
    assert_int_equal(store_begin_write(store, &store->durable, INT64_MAX, &change), ERRAND_OK);
    struct appender *appender = appender_create(&change);
    appender_take_ticks(appender);
    errand_request request = {"work", payload, 1, .unique = "u"};
    appender_add(appender, &request, 1, &(errand_id){0});
    appender_finish(appender);
    assert_int_equal(store_commit(&store->durable, &change), ERRAND_OK);
}

static int64_t jobs_kept_later(void) {
    clock_ms += 100 * SECOND;
    return run_sql("SELECT count(*) FROM errand_jobs");
}

static void ticks_do_not_pile_up_at_a_slow_handler_beside_a_quick_one(void **state) {
    (void)state;
    shared_settings->keep_ms = 0;
    join(one, "work");
    join(two, "audit");
    for (char name[] = "a"; *name <= 'j'; ++*name) {
        tick(name);
        assert_takes(one, name);
        finish(one, name);
        if (*name == 'e')
            assert_takes(two, "a");
    }
    errand_handler_info slow = counts_of("audit");
    assert_true(slow.running == 1 && slow.ready == 1 && slow.cancelled == 0);

    /* Only the ticks that lead to those two are kept: e and j. */
    assert_eventually(jobs_kept_later() == 4);
    assert_takes(two, "");
    assert_string_equal(finish(two, "a"), "f");
    tick("k");
    assert_takes(two, "");
    assert_string_equal(finish(two, "f"), "k");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        peers_test(a_waiting_twin_absorbs_and_is_brought_forward_but_never_put_back),
        peers_test(a_twin_takes_the_higher_priority_and_leaves_its_neighbours_alone),
        peers_test(a_running_twin_is_followed_by_one_job_on_any_worker),
        peers_test(a_twin_that_backs_off_runs_now_and_gets_its_attempts_back),
        peers_test(a_submit_brings_forward_the_twin_that_its_twin_waits_for),
        peers_test(a_twin_that_one_handler_has_begun_absorbs_nothing),
        peers_test(a_new_handler_runs_kept_twins_one_after_the_other),
        peers_test(a_retried_dead_twin_never_runs_beside_a_later_one),
        peers_test(a_removed_twin_does_not_hide_a_running_one),
        peers_test(twins_in_one_batch_make_one_job_that_is_due_with_the_soonest),
        peers_test(a_follow_up_awaits_and_counts_the_job_that_absorbed_its_own),
        peers_test(ticks_do_not_pile_up_at_a_slow_handler_beside_a_quick_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
