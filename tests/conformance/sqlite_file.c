/* The database file: who may open it, what stays in it, and whose outcomes it takes. */
#include "rig.h"

#include "backends/sqlite/file/board.h"
#include "backends/sqlite/file/fingerprint.h"

#include <errand/backup.h>

#include <glib/gstdio.h>
#include <sqlite3.h>
#include <string.h>

/* Runs SQL as another program would, and returns the first value of its last statement. */
static int64_t run_sql(struct rig *rig, const char *sql) {
    sqlite3 *db;
    sqlite3_open(rig->db, &db);
    sqlite3_busy_timeout(db, PATIENCE_MS);
    char **table;
    int rows, columns;
    assert_int_equal(sqlite3_get_table(db, sql, &table, &rows, &columns, NULL), SQLITE_OK);
    int64_t value = rows > 0 && table[columns] ? g_ascii_strtoll(table[columns], NULL, 10) : 0;
    sqlite3_free_table(table);
    sqlite3_close(db);
    return value;
}

static void assert_refused_untouched(struct rig *rig, const char *reason) {
    g_autofree char *before = NULL, *after = NULL;
    gsize size, size_after;
    assert_true(g_file_get_contents(rig->db, &before, &size, NULL));
    assert_int_equal(errand_open(rig->config, &rig->e), ERRAND_INVALID);
    assert_contains(errand_last_error(), reason);
    assert_true(g_file_get_contents(rig->db, &after, &size_after, NULL));
    assert_int_equal(size_after, size);
    assert_memory_equal(before, after, size);
}

static void foreign_and_newer_files_are_refused_untouched(void **state) {
    struct rig *rig = *state;
    assert_true(g_file_set_contents(rig->db, "name,price\nsoap,3\n", -1, NULL));
    assert_refused_untouched(rig, "not an errand database");
    g_unlink(rig->db);
    run_sql(rig, "CREATE TABLE customers (name)");
    assert_refused_untouched(rig, "another program's database");
    g_unlink(rig->db);
    errand_close(rig_open_another(rig, ""));
    run_sql(rig, "UPDATE errand_format SET version = version + 1");
    assert_refused_untouched(rig, "newer errand");
}

static void the_files_are_private(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    const char *suffixes[] = {"", "-wal", "-shm", "-errand"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(rig->db, suffixes[i], NULL);
        GStatBuf file;
        assert_int_equal(g_stat(path, &file), 0);
        assert_int_equal(file.st_mode & 0777, 0600);
    }
}

static void pruning_keeps_what_any_handler_still_needs_and_reuses_no_id(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "keep=1d\nhandlers.slow.queue=work\nhandlers.slow.start=oldest");
    rig_open(rig, "work slow");
    assert_ok(errand_run_until_empty(rig->e));
    rig_open(rig, "work");
    errand_id dead = submit(rig, "give up");
    rig_submit_numbers(rig, 5000, 10);
    errand_id last = submit(rig, "echo", .unique = "u");
    assert_ok(errand_run_until_empty(rig->e));
    rig_pass_time(rig, 2L * DAY);
    assert_eventually(rig_counts(rig, "work").done == 0);
    assert_int_equal(run_sql(rig, "SELECT count(*) FROM errand_jobs"), 5002);

    rig_open(rig, "slow");
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 2 * 5002);
    rig_pass_time(rig, 2L * DAY);
    assert_eventually(run_sql(rig, "SELECT count(*) FROM errand_jobs") == 1);
    assert_int_equal(run_sql(rig, "SELECT count(*) FROM errand_keys"), 0);
    assert_int_equal(run_sql(rig, "SELECT count(*) FROM errand_results"), 0);
    assert_int_equal(rig_show(rig, dead).count, 2);
    errand_id next = submit(rig, "next");
    assert_true(strcmp(strchr(next.text, '-'), strchr(last.text, '-')) > 0 &&
                strlen(next.text) == strlen(last.text));
}

static errand_outcome finish_late(errand_job *job, void *context) {
    struct rig *rig = context;
    while (!rig->released)
        g_usleep(1000);
    return errand_job_done(job, "stale", 5);
}

static void a_worker_that_was_given_up_cannot_overwrite_its_successor(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.concurrency=1");
    rig_open(rig, "");
    assert_ok(errand_register(rig->e, "work", finish_late, rig));
    assert_ok(errand_start(rig->e));
    errand_id id = submit(rig, "echo fresh");
    assert_eventually(rig_counts(rig, "work").running == 1);

    run_sql(rig, "UPDATE errand_workers SET seat = 999"); /* where nobody sits */
    errand *successor = rig_open_another(rig, "work");
    assert_ok(errand_run_until_empty(successor));
    errand_close(successor);
    assert_eventually(rig_saw_event(rig, "worker") && rig_counts(rig, "work").workers == 1);
    rig_release(rig);
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_show(rig, id).result, "echo fresh");
    errand_id next = submit(rig, "next");
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_show(rig, next).state, ERRAND_STATE_DONE);
}

static bool a_passing_worker_gives_someone_up(struct rig *rig) {
    rig_start(rig, "work");
    g_usleep(100000);
    return rig_saw_event(rig, "worker");
}

static void a_silent_worker_is_given_up_though_the_others_keep_restarting(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "");
    struct board board;
    int seat;
    assert_ok(board_open(&board, rig->db));
    assert_ok(board_take_seat(&board, &seat));
    board.shared->seats[seat].silent_rounds = 37; /* most of its time is already up */
    board.shared->seats[seat].worker = 1;
    run_sql(rig, "INSERT INTO errand_workers (id, name, seat) VALUES (1, 'frozen', 0)");
    assert_eventually(a_passing_worker_gives_someone_up(rig));
    assert_true(board.shared->seats[seat].silent_rounds >= 40);
    board_close(&board);
}

static void a_step_of_the_clock_takes_no_running_job_for_dead(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    submit(rig, "hold");
    assert_eventually(rig_run_count(rig) == 1);
    errand *other = rig_open_another(rig, "work");
    assert_ok(errand_start(other));
    for (int days = 1; days >= -2; days -= 3) {
        rig_pass_time(rig, (int64_t)days * DAY);
        g_usleep(600000); /* a round of looking for dead workers */
    }
    rig_release(rig);
    assert_ok(errand_run_until_empty(other));
    errand_close(other);
    assert_int_equal(rig_run_count(rig), 1);
}

static void *submit_some(void *rig) {
    for (int i = 0; i < 50; i++)
        if (errand_submit(((struct rig *)rig)->e, &(errand_request){.queue = "work"}, NULL))
            return rig;
    return NULL;
}

static void many_threads_submit_at_once(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    pthread_t threads[32];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, submit_some, rig), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 32 * 50);
    assert_int_equal(rig_counts(rig, "work").done, 32 * 50);
}

static void *submit_later(void *rig) {
    g_usleep(7000L * SECOND);
    return errand_submit(((struct rig *)rig)->e, &(errand_request){.queue = "work"}, NULL) ? rig
                                                                                           : NULL;
}

static void each_submit_has_its_own_time_to_wait_for_the_write_lock(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "");
    sqlite3 *other;
    sqlite3_open(rig->db, &other);
    assert_int_equal(sqlite3_exec(other, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    pthread_t latecomer;
    assert_int_equal(pthread_create(&latecomer, NULL, submit_later, rig), 0);
    errand_status first = errand_submit(rig->e, &(errand_request){.queue = "work"}, NULL);
    sqlite3_close(other);
    void *failed;
    pthread_join(latecomer, &failed);
    assert_int_equal(first, ERRAND_UNAVAILABLE);
    assert_null(failed);
    assert_int_equal(rig_counts(rig, NULL).ready, 1);
}

static void deleted_jobs_are_pruned_once_their_key_no_longer_needs_them(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    submit(rig, "head", .key = "0", .delay_ms = HOUR);
    submit(rig, "head", .key = "1", .delay_ms = HOUR);
    rig_submit_numbers(rig, 20000, 2);
    rig_control(rig, ERRAND_ACTION_DELETE, (errand_filter){.state = ERRAND_STATE_READY});
    g_autofree char *unchecked = g_strdup_printf(
        "SELECT count(*) FROM errand_spans WHERE state = 11 AND rank <= %" G_GINT64_FORMAT,
        rig_now_ms());
    assert_ok(errand_start(rig->e));
    assert_eventually(run_sql(rig, unchecked) == 0);
    submit(rig, "last", .key = "0");
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 0);

    rig_pass_time(rig, HOUR + SECOND);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 3);
    rig_pass_time(rig, HOUR);
    assert_eventually(run_sql(rig, "SELECT count(*) FROM errand_jobs") == 3);
}

static void a_suspect_that_waits_for_its_rate_holds_up_no_other_handler(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.work.rate=1/h");
    rig_open(rig, "work");
    submit(rig, "first");
    assert_ok(errand_run_until_empty(rig->e));
    rig_open(rig, "");
    submit(rig, "suspect");
    run_sql(rig, "UPDATE errand_spans SET state = 1, suspicions = 2 WHERE state = 0;"
                 "UPDATE errand_counts SET state = 1 WHERE state = 0");
    submit(rig, "next");

    rig_start(rig, "work mail");
    for (size_t runs = 2; runs <= 3; runs++) {
        submit(rig, "mail", .queue = "mail");
        assert_eventually(rig_run_count(rig) == runs);
    }
    for (size_t runs = 4; runs <= 5; runs++) {
        rig_pass_time(rig, HOUR);
        assert_eventually(rig_run_count(rig) == runs);
    }
    assert_string_equal(rig_order(rig), "first,mail,mail,suspect,next");
}

static errand_status submit_through(struct rig *rig, sqlite3 *own) {
    sqlite3_busy_timeout(own, PATIENCE_MS);
    assert_int_equal(sqlite3_exec(own, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    errand_status status =
        errand_submit_in_transaction(rig->e, own, &(errand_request){.queue = "work"}, 1, NULL);
    sqlite3_exec(own, "COMMIT", NULL, NULL, NULL);
    return status;
}

static void a_program_restores_the_store_that_it_has_open(void **state) {
    struct rig *rig = *state;
    g_autofree char *copy = g_build_filename(rig->directory, "copy.db", NULL);
    errand_backup_info info;
    rig_open(rig, "work");
    submit(rig, "kept");
    assert_ok(errand_backup(rig->e, copy, &info));
    assert_int_equal(info.unfinished, 1);
    sqlite3 *own;
    sqlite3_open(rig->db, &own);
    assert_ok(submit_through(rig, own));

    assert_ok(errand_restore(rig->config, copy, &info));
    assert_true(info.kept_old_store);
    assert_int_equal(submit_through(rig, own), ERRAND_UNAVAILABLE);
    assert_contains(errand_last_error(), "open it again");
    sqlite3_close(own);
    sqlite3_open(rig->db, &own);
    assert_ok(submit_through(rig, own));
    sqlite3_close(own);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), 2);

    assert_int_equal(errand_backup(rig->e, "", NULL), ERRAND_INVALID);
    rig_configure(rig, "mode=memory");
    rig_open(rig, "");
    assert_int_equal(errand_backup(rig->e, copy, NULL), ERRAND_UNSUPPORTED);
    assert_int_equal(errand_restore(rig->config, copy, NULL), ERRAND_UNSUPPORTED);
}

static void a_further_connection_copes_with_a_log_that_another_program_began(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "");
    submit(rig, "x");
    run_sql(rig, "PRAGMA wal_checkpoint(RESTART)");
    run_sql(rig, "UPDATE errand_jobs SET created = created + 1");

    /* This is how it stands if that happens between its two looks at the file. */
    struct board board = {0};
    struct db db;
    assert_ok(board_open(&board, rig->db));
    assert_ok(db_open(&db, rig->db, NULL));
    assert_ok(db_configure(&db));
    db.board = board.shared;
    uint64_t old_salt = db.board->salt;
    fingerprint_accept(&db, inode_look(rig->db), PAIR_UNKNOWN);
    assert_int_not_equal(db.board->salt, old_salt);
    db_close(&db);
    board_close(&board);
}

int test_sqlite_file(void) {
    const struct CMUnitTest sqlite_file[] = {
        rig_test(foreign_and_newer_files_are_refused_untouched),
        rig_test(the_files_are_private),
        rig_test(a_program_restores_the_store_that_it_has_open),
        rig_test(a_further_connection_copes_with_a_log_that_another_program_began),
        rig_test(pruning_keeps_what_any_handler_still_needs_and_reuses_no_id),
        rig_test(a_worker_that_was_given_up_cannot_overwrite_its_successor),
        rig_test(a_silent_worker_is_given_up_though_the_others_keep_restarting),
        rig_test(a_step_of_the_clock_takes_no_running_job_for_dead),
        rig_test(many_threads_submit_at_once),
        rig_test(each_submit_has_its_own_time_to_wait_for_the_write_lock),
        rig_test(deleted_jobs_are_pruned_once_their_key_no_longer_needs_them),
        rig_test(a_suspect_that_waits_for_its_rate_holds_up_no_other_handler),
    };
    return cmocka_run_group_tests(sqlite_file, NULL, NULL);
}
