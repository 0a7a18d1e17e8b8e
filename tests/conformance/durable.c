/* SQLite and Kafka: jobs outlive processes, and operators can get at them. */
#include "rig.h"

#include <sqlite3.h>
#include <string.h>

static void jobs_wait_for_their_first_worker(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "");
    rig_submit_numbers(rig, 100, 0);
    assert_int_equal(rig_counts(rig, NULL).ready, 100);
    for (int restart = 0; restart < 2; restart++) {
        rig_open(rig, "work");
        assert_ok(errand_run_until_empty(rig->e));
        assert_int_equal(rig_run_count(rig), 100);
    }
}

static void a_new_handler_starts_where_it_is_told_and_then_goes_on(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.all.queue=work\nhandlers.all.start=oldest\n"
                       "handlers.new.queue=work\nhandlers.new.start=now");
    rig_open(rig, "work");
    submit(rig, "before");
    assert_ok(errand_run_until_empty(rig->e));
    rig_open(rig, "all new");
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "before,before");
    assert_string_equal(rig_run(rig, 1)->handler, "all");

    rig_open(rig, "");
    submit(rig, "while down");
    rig_open(rig, "new");
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "before,before,while down");
}

static void a_job_that_outlasts_the_shutdown_goes_back_with_no_attempt_spent(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "await-termination=20ms");
    rig_start(rig, "work");
    submit(rig, "hold");
    assert_eventually(rig_run_count(rig) == 1);
    assert_int_equal(errand_close(g_steal_pointer(&rig->e)), ERRAND_TIMED_OUT);
    rig_release(rig);
    rig_open(rig, "work");
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run(rig, 1)->attempt, 1);
    assert_string_equal(rig_run(rig, 1)->id, rig_run(rig, 0)->id);
}

static void until_empty_leaves_delayed_jobs(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    submit(rig, "tomorrow", .delay_ms = DAY);
    submit(rig, "now");
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "now");
}

static void dead_jobs_can_be_listed_retried_and_deleted(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.max-attempts=1");
    rig_start(rig, "work");
    errand_id first = submit(rig, "give up first");
    errand_id second = submit(rig, "give up second");
    assert_ok(errand_run_until_empty(rig->e));
    errand_filter dead = {.handler = "work", .state = ERRAND_STATE_DEAD};
    assert_int_equal(rig_list(rig, dead).count, 2);
    assert_int_equal(rig_list(rig, (errand_filter){.state = dead.state, .contains = "sec"}).count,
                     1);
    assert_string_equal(rig_show(rig, second).error, "no use: give up second");

    errand_filter one = {.ids = &first, .id_count = 1, .dry_run = true};
    assert_int_equal(rig_control(rig, ERRAND_ACTION_DELETE, one), 1);
    assert_int_equal(rig_list(rig, dead).count, 2);
    one.dry_run = false;
    assert_int_equal(rig_control(rig, ERRAND_ACTION_DELETE, one), 1);
    assert_int_equal(rig_control(rig, ERRAND_ACTION_RETRY, dead), 1);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 3);
    assert_string_equal(rig_run(rig, 2)->id, second.text);
    assert_int_equal(rig_run(rig, 2)->attempt, 1);
    assert_int_equal(rig_list(rig, dead).count, 1);
}

static void replay_runs_kept_jobs_again(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    submit(rig, "old", .key = "k");
    g_usleep(5000);
    int64_t since_ms = rig_now_ms();
    submit(rig, "a", .key = "k");
    submit(rig, "b", .key = "k");
    assert_ok(errand_run_until_empty(rig->e));
    rig_open(rig, "");
    errand_filter since = {.handler = "work", .since_ms = since_ms};
    assert_int_equal(rig_control(rig, ERRAND_ACTION_REPLAY, since), 2);
    rig_open(rig, "work");
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "old,a,b,a,b");
}

static void a_handler_is_forgotten_only_without_workers(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    submit(rig, "give up");
    assert_ok(errand_run_until_empty(rig->e));
    errand_filter work = {.handler = "work"};
    assert_int_not_equal(errand_control(rig->e, ERRAND_ACTION_FORGET, &work, NULL), ERRAND_OK);
    rig_open(rig, "");
    assert_int_equal(rig_control(rig, ERRAND_ACTION_FORGET, work), 1);
    assert_eventually(rig_counts(rig, "work").dead == 0);
    assert_int_equal(errand_control(rig->e, ERRAND_ACTION_RETRY, &work, NULL), ERRAND_NOT_FOUND);
}

static void submit_in_transaction(struct rig *rig, sqlite3 *db, const char *payload,
                                  const char *ending, errand_id *id) {
    errand_request request = {"work", payload, strlen(payload), .key = "k"};
    assert_int_equal(sqlite3_exec(db, "BEGIN; INSERT INTO orders VALUES (1)", 0, 0, 0), SQLITE_OK);
    sqlite3_int64 order = sqlite3_last_insert_rowid(db);
    assert_ok(errand_submit_in_transaction(rig->e, db, &request, 1, id));
    assert_int_equal(sqlite3_last_insert_rowid(db), order);
    assert_int_equal(sqlite3_exec(db, ending, NULL, NULL, NULL), SQLITE_OK);
}

static void a_job_shares_the_fate_of_the_applications_transaction(void **state) {
    struct rig *rig = *state;
    sqlite3 *db;
    sqlite3_open(rig->db, &db);
    sqlite3_busy_timeout(db, PATIENCE_MS);
    assert_int_equal(sqlite3_exec(db, "CREATE TABLE orders (n)", NULL, NULL, NULL), SQLITE_OK);
    rig_configure(rig, mode_under_test == MODE_KAFKA ? "share-db=true\nkafka.outbox=true"
                                                     : "share-db=true");
    rig_start(rig, "work");
    errand_id id;
    assert_int_equal(
        errand_submit_in_transaction(rig->e, db, &(errand_request){.queue = "work"}, 1, &id),
        ERRAND_INVALID);
    submit_in_transaction(rig, db, "first", "COMMIT", &id);
    submit_in_transaction(rig, db, "undone", "ROLLBACK", &id);
    submit_in_transaction(rig, db, "second", "COMMIT", &id);
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "first,second");
    assert_string_equal(rig_run(rig, 1)->id, id.text);
    sqlite3_close(db);
}

static void two_workers_share_the_jobs_and_keep_key_order(void **state) {
    struct rig *rig = *state;
    errand *other = rig_open_another(rig, "work");
    assert_ok(errand_start(other));
    rig_start(rig, "work");
    rig_submit_numbers(rig, 20000, 50);
    assert_ok(errand_run_until_empty(rig->e));
    assert_ok(errand_close(other));
    assert_int_equal(rig_run_count(rig), 20000);
    assert_keys_kept_order(rig, 50);
}

static void a_handler_changes_its_queue_only_once_it_is_forgotten(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    assert_ok(errand_run_until_empty(rig->e));
    rig_configure(rig, "handlers.work.queue=other\nhandlers.work.start=oldest");
    rig_open(rig, "work");
    assert_int_equal(errand_start(rig->e), ERRAND_INVALID);
    assert_contains(errand_last_error(), "handler work belongs to queue work, not other");

    rig_open(rig, "");
    assert_int_equal(rig_control(rig, ERRAND_ACTION_FORGET, (errand_filter){.handler = "work"}), 1);
    rig_open(rig, "work");
    submit(rig, "moved", .queue = "other");
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "moved");
}

static void a_handler_that_was_forgotten_comes_back_without_its_dead(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.queue=work\nhandlers.work.start=now");
    errand *onlooker = rig_open_another(rig, "");
    for (int round = 0; round < 2; round++) {
        rig_start(rig, "work");
        for (int i = 0; i <= round; i++)
            submit(rig, "give up");
        assert_ok(errand_run_until_empty(rig->e));
        errand_close(rig->e);
        rig->e = onlooker;
        errand_filter work = {.handler = "work"};
        assert_int_equal(rig_list(rig, (errand_filter){.state = ERRAND_STATE_DEAD}).count,
                         round + 1);
        assert_int_equal(rig_counts(rig, "work").dead, round + 1);
        assert_int_equal(rig_control(rig, ERRAND_ACTION_FORGET, work), 1);
        rig->e = NULL;
    }
    errand_close(onlooker);
}

int test_durable(void) {
    const struct CMUnitTest durable[] = {
        rig_test(jobs_wait_for_their_first_worker),
        rig_test(a_new_handler_starts_where_it_is_told_and_then_goes_on),
        rig_test(a_job_that_outlasts_the_shutdown_goes_back_with_no_attempt_spent),
        rig_test(until_empty_leaves_delayed_jobs),
        rig_test(dead_jobs_can_be_listed_retried_and_deleted),
        rig_test(replay_runs_kept_jobs_again),
        rig_test(a_handler_is_forgotten_only_without_workers),
        rig_test(a_job_shares_the_fate_of_the_applications_transaction),
        rig_test(two_workers_share_the_jobs_and_keep_key_order),
        rig_test(a_handler_changes_its_queue_only_once_it_is_forgotten),
        rig_test(a_handler_that_was_forgotten_comes_back_without_its_dead),
    };
    return cmocka_run_group_tests(durable, NULL, NULL);
}
