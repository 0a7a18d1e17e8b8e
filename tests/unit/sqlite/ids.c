/* An id names one job, even after the file has gone back in time under a process that carries on,
 * with a clock that has gone back too. */
#include "peers.h"

#include <sqlite3.h>
#include <string.h>

static void copy(const char *from_path, const char *to_path) {
    sqlite3 *from, *to;
    assert_int_equal(sqlite3_open(from_path, &from), SQLITE_OK);
    assert_int_equal(sqlite3_open(to_path, &to), SQLITE_OK);
    sqlite3_busy_timeout(to, 60 * SECOND);
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    assert_int_equal(sqlite3_backup_step(backup, -1), SQLITE_DONE);
    sqlite3_backup_finish(backup);
    sqlite3_close(from);
    sqlite3_close(to);
}

static errand_future *watch(errand_id id) {
    errand_future *future;
    assert_int_equal(errand_future_create(&future), ERRAND_OK);
    assert_int_equal(peers->backend->ops->watch(peers->backend, NULL, &id, 1, &future), ERRAND_OK);
    return future;
}

static errand_status outcome_of(errand_future *future) {
    assert_eventually(errand_future_is_done(future));
    errand_status status = errand_future_wait(future, 0, NULL);
    errand_future_unref(future);
    return status;
}

static void a_lost_id_does_not_reach_the_job_that_took_its_number(void **state) {
    g_autofree char *backup = g_build_filename(*state, "backup.db", NULL);
    errand_id kept = submit("kept");
    copy(shared_settings->db, backup);
    errand_id lost = submit("lost");
    errand_future *early = watch(lost);
    copy(backup, shared_settings->db);
    errand_id successor = submit("successor");
    assert_other_id(successor, lost);
    assert_string_equal(strchr(successor.text, '-'), strchr(lost.text, '-'));

    errand_id untagged;
    g_strlcpy(untagged.text, strchr(lost.text, '-') + 1, sizeof untagged.text);
    errand_id ids[] = {lost, untagged, kept, successor};
    assert_int_equal(count_listed((errand_filter){.ids = ids, .id_count = 2}), 0);
    assert_int_equal(count_listed((errand_filter){.ids = ids, .id_count = 4}), 2);
    assert_int_equal(act_on(ERRAND_ACTION_CANCEL, lost), 0);
    assert_int_equal(outcome_of(early), ERRAND_NOT_FOUND);
    assert_int_equal(outcome_of(watch(lost)), ERRAND_NOT_FOUND);

    join(peers, "work");
    assert_takes(peers, "kept,successor");
    assert_same_id(conclude(peers, "successor", VERDICT_DONE)->submitted.id, successor);
    take(peers);
    assert_int_equal(outcome_of(watch(lost)), ERRAND_NOT_FOUND);
    assert_int_equal(outcome_of(watch(successor)), ERRAND_OK);
}

static void the_id_of_a_submit_that_was_rolled_back_is_not_given_again(void **state) {
    (void)state;
    sqlite3 *db;
    sqlite3_open(shared_settings->db, &db);
    sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    errand_id undone = {0};
    struct submission submission = {&(errand_request){.queue = "work"}, 1, &undone,
                                    .transaction = db};
    assert_int_equal(peers->backend->ops->put(peers->backend, &submission), ERRAND_OK);
    sqlite3_close(db);
    assert_other_id(submit("next"), undone);
}

static void a_copy_put_back_under_a_worker_leaves_no_job_running_for_ever(void **state) {
    g_autofree char *backup = g_build_filename(*state, "backup.db", NULL);
    join(peers, "work");
    submit("old");
    assert_takes(peers, "old");
    copy(shared_settings->db, backup);
    conclude(peers, "old", VERDICT_DONE);
    assert_takes(peers, "");
    copy(backup, shared_settings->db);
    assert_takes(peers, "old");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        peers_test(a_lost_id_does_not_reach_the_job_that_took_its_number),
        peers_test(the_id_of_a_submit_that_was_rolled_back_is_not_given_again),
        peers_test(a_copy_put_back_under_a_worker_leaves_no_job_running_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
