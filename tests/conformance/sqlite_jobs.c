/* What only SQLite mode can do with jobs. */
#include "rig.h"

#include <string.h>

static int64_t act_on(struct rig *rig, errand_action action, errand_id id) {
    return rig_control(rig, action, (errand_filter){.ids = &id, .id_count = 1});
}

static void higher_priority_runs_first_but_never_ahead_of_its_key(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.concurrency=1");
    rig_open(rig, "work");
    errand_request mixed[] = {{"work", "a", 1, .priority = 0},
                              {"work", "b", 1, .priority = 5},
                              {"work", "c", 1, .priority = -1},
                              {"work", "d", 1, .priority = 5}};
    errand_id ids[4];
    assert_ok(errand_submit_many(rig->e, mixed, 4, ids));
    submit(rig, "k1", .key = "k", .priority = -9);
    submit(rig, "k2", .key = "k", .priority = 9);
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "b,d,a,c,k1,k2");
    assert_string_equal(rig_show(rig, ids[2]).payload, "c");
}

/* Stretches of new keys, of keys with repeats among them, and of keys that all came before. */
static void unique_keys_in_bulk_name_their_first_jobs(void **state) {
    struct rig *rig = *state;
    enum { JOBS = 400 };
    char keys[JOBS][8];
    errand_request requests[JOBS];
    errand_id ids[JOBS], again[JOBS];
    int first[JOBS], distinct = 0;
    for (int i = 0; i < JOBS; i++) {
        first[i] = i >= 300 ? first[i - 200] : i >= 100 && i % 7 == 0 ? first[i - 3] : i;
        distinct += first[i] == i;
        g_snprintf(keys[i], sizeof keys[i], "%d", first[i]);
        requests[i] = (errand_request){"work", .unique = keys[i]};
    }
    rig_open(rig, "");
    assert_ok(errand_submit_many(rig->e, requests, JOBS, ids));
    assert_ok(errand_submit_many(rig->e, requests, JOBS, again));
    for (int i = 0; i < JOBS; i++) {
        assert_string_equal(ids[i].text, ids[first[i]].text);
        assert_string_equal(again[i].text, ids[i].text);
    }
    assert_int_equal(rig_counts(rig, NULL).ready, distinct);
}

static void a_unique_key_is_free_once_its_job_has_ended_in_any_way(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    errand_action endings[] = {ERRAND_ACTION_CANCEL, ERRAND_ACTION_DELETE};
    errand_id id = submit(rig, "give up", .unique = "u");
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        assert_string_equal(submit(rig, "twin", .unique = "u").text, id.text);
        assert_int_equal(act_on(rig, endings[i], id), 1);
        errand_id next = submit(rig, "give up", .unique = "u");
        assert_string_not_equal(next.text, id.text);
        id = next;
    }
    assert_ok(errand_run_until_empty(rig->e));
    errand_request twins[] = {{"work", "x", 1, .unique = "u"}, {"work", "y", 1, .unique = "u"}};
    errand_id ids[2];
    assert_ok(errand_submit_many(rig->e, twins, 2, ids));
    assert_string_equal(ids[0].text, ids[1].text);
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "give up,x");
}

static void a_running_job_is_cancelled_from_elsewhere(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    errand_id id = submit(rig, "hold", .key = "k");
    submit(rig, "next", .key = "k");
    assert_eventually(rig_run_count(rig) == 1);
    errand *elsewhere = rig_open_another(rig, "");
    errand_filter filter = {.ids = &id, .id_count = 1};
    assert_ok(errand_control(elsewhere, ERRAND_ACTION_CANCEL, &filter, NULL));
    errand_close(elsewhere);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_show(rig, id).state, ERRAND_STATE_CANCELLED);
    assert_string_equal(rig_order(rig), "hold,next");
}

static void removing_a_job_does_not_let_its_successor_jump_the_line(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    errand_id first = submit(rig, "first", .key = "k", .delay_ms = DAY);
    errand_id middle = submit(rig, "middle", .key = "k");
    errand_id last = submit(rig, "last", .key = "k");
    assert_int_equal(act_on(rig, ERRAND_ACTION_DELETE, middle), 1);
    g_usleep(700000); /* a round of pruning */
    assert_ok(errand_run_until_empty(rig->e));
    assert_contains(rig_show(rig, last).waiting_for, first.text);
    assert_int_equal(act_on(rig, ERRAND_ACTION_RETRY, first), 1);
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "first,last");
}

static void cancelling_all_ready_jobs_reaches_those_behind_each_other(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "");
    submit(rig, "head", .key = "0", .delay_ms = DAY);
    submit(rig, "head", .key = "1", .delay_ms = DAY);
    rig_submit_numbers(rig, 100, 2);
    errand_filter ready = {.state = ERRAND_STATE_READY};
    assert_int_equal(rig_control(rig, ERRAND_ACTION_CANCEL, ready), 100);
    errand_handler_info counts = rig_counts(rig, NULL);
    assert_true(counts.ready == 0 && counts.delayed == 2);
}

static errand_outcome always_fail(errand_job *job, void *unused) {
    (void)unused;
    return errand_job_retry(job, "still down");
}

static void retrying_all_delayed_jobs_spends_one_attempt_of_each(void **state) {
    enum { JOBS = 20000 };
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.backoff.initial=1h\nhandlers.work.backoff.max=1d");
    rig_open(rig, "");
    assert_ok(errand_register(rig->e, "work", always_fail, NULL));
    assert_ok(errand_start(rig->e));
    rig_submit_numbers(rig, JOBS, 0);
    assert_eventually(rig_counts(rig, "work").delayed == JOBS);
    errand_filter delayed = {.state = ERRAND_STATE_DELAYED};
    assert_int_equal(rig_control(rig, ERRAND_ACTION_RETRY, delayed), JOBS);
}

static void a_retried_dead_job_waits_for_its_key_on_another_worker(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.concurrency=1");
    rig_start(rig, "work");
    errand_id dead = submit(rig, "give up", .key = "k");
    submit(rig, "hold", .key = "k");
    assert_eventually(rig_run_count(rig) == 2);
    errand *other = rig_open_another(rig, "work");
    assert_ok(errand_start(other));
    assert_int_equal(act_on(rig, ERRAND_ACTION_RETRY, dead), 1);
    submit(rig, "bystander");
    assert_eventually(rig_run_count(rig) >= 3);
    rig_release(rig);
    assert_ok(errand_run_until_empty(other));
    errand_close(other);
    assert_string_equal(rig_order(rig), "give up,hold,bystander,give up");
}

static void show_says_why_a_job_waits(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "");
    errand_id id = submit(rig, "job");
    assert_contains(rig_show(rig, id).waiting_for, "no worker has ever handled queue work");
    rig_control(rig, ERRAND_ACTION_PAUSE, (errand_filter){.queue = "work"});
    rig_open(rig, "work");
    assert_ok(errand_run_until_empty(rig->e));
    assert_contains(rig_show(rig, id).waiting_for, "paused");
    assert_contains(rig_show(rig, submit(rig, "x", .delay_ms = DAY)).waiting_for, "delayed until");
    rig_open(rig, "");
    rig_control(rig, ERRAND_ACTION_RESUME, (errand_filter){.handler = "work"});
    assert_contains(rig_show(rig, id).waiting_for, "no worker is running handler work");
    assert_int_equal(rig_run_count(rig), 0);
}

static void a_follow_up_runs_once_and_is_told_how_the_group_ended(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work report");
    errand_group *group;
    assert_ok(errand_group_open(rig->e, "report", &group));
    submit(rig, "a", .group = group);
    assert_ok(errand_run_until_empty(rig->e)); /* an open group is not finished */
    errand_id dead = submit(rig, "give up", .group = group);
    errand_id last = submit(rig, "b", .group = group, .delay_ms = DAY);
    assert_ok(errand_group_close(rig->e, group));
    assert_ok(errand_run_until_empty(rig->e));
    act_on(rig, ERRAND_ACTION_DELETE, last);
    assert_ok(errand_run_until_empty(rig->e));
    act_on(rig, ERRAND_ACTION_RETRY, dead);
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig),
                        "a,give up,{\"done\":1,\"dead\":1,\"cancelled\":1},give up");
}

static errand_outcome report_progress(errand_job *job, void *rig) {
    return errand_job_progress(job, 40, "rows") ? ERRAND_GIVE_UP : rig_handle(job, rig);
}

static void progress_attempts_and_results_are_kept(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.backoff.initial=1ms");
    rig_open(rig, "");
    assert_ok(errand_register(rig->e, "work", report_progress, rig));
    errand_id retried = submit(rig, "fail 2"), echoed = submit(rig, "echo this");
    assert_ok(errand_run_until_empty(rig->e));
    struct listed shown = rig_show(rig, retried);
    assert_true(shown.attempts == 3 && shown.history_count == 3 && shown.progress == 40);
    assert_string_equal(rig_show(rig, echoed).result, "echo this");
}

static void count_visit(const errand_job_info *job, void *ids) {
    assert_true(g_hash_table_add(ids, g_strdup(job->id)));
}

static void pages_cover_every_job_once(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    rig_submit_numbers(rig, 1000, 0);
    assert_ok(errand_run_until_empty(rig->e));
    errand_filter filters[] = {{0}, {.state = ERRAND_STATE_DONE}, {.contains = "7"}};
    int expected[] = {1000, 1000, 271};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        errand_page page = {0};
        filters[i].limit = 33;
        filters[i].after = page.next;
        do
            assert_ok(errand_list_jobs(rig->e, &filters[i], count_visit, ids, &page));
        while (page.next[0]);
        assert_int_equal(g_hash_table_size(ids), expected[i]);
    }
}

int test_sqlite_jobs(void) {
    const struct CMUnitTest sqlite_jobs[] = {
        rig_test(higher_priority_runs_first_but_never_ahead_of_its_key),
        rig_test(unique_keys_in_bulk_name_their_first_jobs),
        rig_test(a_unique_key_is_free_once_its_job_has_ended_in_any_way),
        rig_test(a_running_job_is_cancelled_from_elsewhere),
        rig_test(removing_a_job_does_not_let_its_successor_jump_the_line),
        rig_test(cancelling_all_ready_jobs_reaches_those_behind_each_other),
        rig_test(retrying_all_delayed_jobs_spends_one_attempt_of_each),
        rig_test(a_retried_dead_job_waits_for_its_key_on_another_worker),
        rig_test(show_says_why_a_job_waits),
        rig_test(a_follow_up_runs_once_and_is_told_how_the_group_ended),
        rig_test(progress_attempts_and_results_are_kept),
        rig_test(pages_cover_every_job_once),
    };
    return cmocka_run_group_tests(sqlite_jobs, NULL, NULL);
}
