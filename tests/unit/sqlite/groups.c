/* Closing a group inside the caller's transaction, and when the store refuses it. */
#include "peers.h"

#include <sqlite3.h>

#define ONE_DONE "{\"done\":1,\"dead\":0,\"cancelled\":0}"

static errand_group *open_group(void) {
    errand_group *group = g_new(errand_group, 1);
    *group = (errand_group){g_random_int() | 1, .then_queue = "report"};
    return group;
}

static errand_status close_group(errand_group *group, bool follow_up) {
    return peers->backend->ops->close_group(peers->backend, group, follow_up);
}

static void execute(sqlite3 *db, const char *sql) {
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static void submit_in(sqlite3 *db, errand_group *group) {
    errand_request request = {"work", "job", 3, .group = group};
    errand_id id = {0};
    struct submission submission = {&request, 1, &id, .transaction = db};
    assert_int_equal(peers->backend->ops->put(peers->backend, &submission), ERRAND_OK);
}

static sqlite3 *begin_with_a_job(errand_group *group) {
    sqlite3 *db;
    assert_int_equal(sqlite3_open(shared_settings->db, &db), SQLITE_OK);
    sqlite3_busy_timeout(db, 60 * SECOND);
    execute(db, "BEGIN");
    submit_in(db, group);
    return db;
}

static const char *finish_the_job(void) {
    join(&peers[1], "work report");
    assert_takes(&peers[1], "job");
    conclude(&peers[1], "job", VERDICT_DONE);
    take(&peers[1]);
    return take(&peers[1]);
}

static void a_close_inside_the_transaction_commits_with_it(void **state) {
    (void)state;
    g_autofree errand_group *group = open_group();
    sqlite3 *db = begin_with_a_job(group);
    assert_int_equal(close_group(group, true), ERRAND_OK);
    execute(db, "COMMIT");
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
    assert_string_equal(finish_the_job(), ONE_DONE);
}

static void a_rollback_takes_the_follow_up_with_it(void **state) {
    (void)state;
    g_autofree errand_group *closed = open_group(), *abandoned = open_group();
    sqlite3 *db = begin_with_a_job(closed);
    submit_in(db, abandoned);
    assert_int_equal(close_group(abandoned, false), ERRAND_OK);
    assert_int_equal(close_group(closed, true), ERRAND_OK);
    execute(db, "ROLLBACK");
    sqlite3_close(db);
    assert_int_equal(run_sql("SELECT count(*) FROM errand_groups"), 0);
    assert_int_equal(count_listed((errand_filter){0}), 0);
}

static void the_connection_may_be_closed_before_the_group(void **state) {
    (void)state;
    g_autofree errand_group *committed = open_group(), *undone = open_group();
    sqlite3 *db = begin_with_a_job(committed);
    execute(db, "COMMIT; BEGIN");
    submit_in(db, undone);
    sqlite3_close(db);
    assert_int_equal(close_group(undone, false), ERRAND_OK);
    assert_int_equal(close_group(committed, true), ERRAND_OK);
    assert_string_equal(finish_the_job(), ONE_DONE);
}

static errand_group *fail_to_close(void) {
    errand_group *group = open_group();
    submit("job", .group = group);
    run_sql("CREATE TRIGGER trouble BEFORE UPDATE OF then_queue ON errand_groups"
            " BEGIN SELECT RAISE(ABORT, 'no'); END");
    assert_int_equal(close_group(group, true), ERRAND_UNAVAILABLE);
    return group;
}

static void a_failed_close_can_be_repeated_and_follows_up_once(void **state) {
    (void)state;
    g_autofree errand_group *group = fail_to_close();
    assert_int_equal(close_group(group, true), ERRAND_UNAVAILABLE);
    run_sql("DROP TRIGGER trouble");
    assert_eventually(run_sql("SELECT count(then_queue) FROM errand_groups") == 1);
    assert_string_equal(finish_the_job(), ONE_DONE);
    assert_int_equal(close_group(group, true), ERRAND_OK);
    assert_takes(&peers[1], "");
}

static void a_failed_close_that_is_never_repeated_is_made_good_by_closing_errand(void **state) {
    (void)state;
    fail_to_close();
    run_sql("DROP TRIGGER trouble");
    peer_close(peers);
    peer_open(peers);
    assert_string_equal(finish_the_job(), ONE_DONE);
}

static void a_failed_close_can_be_given_up(void **state) {
    (void)state;
    g_autofree errand_group *group = fail_to_close();
    assert_int_equal(close_group(group, false), ERRAND_OK);
    run_sql("DROP TRIGGER trouble");
    peer_close(peers);
    peer_open(peers);
    assert_string_equal(finish_the_job(), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        peers_test(a_close_inside_the_transaction_commits_with_it),
        peers_test(a_rollback_takes_the_follow_up_with_it),
        peers_test(the_connection_may_be_closed_before_the_group),
        peers_test(a_failed_close_can_be_repeated_and_follows_up_once),
        peers_test(a_failed_close_that_is_never_repeated_is_made_good_by_closing_errand),
        peers_test(a_failed_close_can_be_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
