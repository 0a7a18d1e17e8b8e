/* What a worker may ask of the SQLite back end, beyond claiming and settling. */
#include "peers.h"

#include <string.h>

static struct peer *const one = &peers[0], *const two = &peers[1];

static void another_list_of_handlers_keeps_the_worker_and_its_jobs(void **state) {
    (void)state;
    join(one, "work");
    submit("first", .key = "k");
    assert_takes(one, "first");
    shared_settings->keep_ms = HOUR;
    join(one, "report work");
    submit("second", .key = "k");
    submit("summary", .queue = "report");
    assert_takes(one, "summary,second");
    conclude(one, "first", VERDICT_DONE);
    conclude(one, "second", VERDICT_DONE);
    assert_takes(one, "");
    join(one, "report");
    errand_handler_info work = counts_of("work"), report = counts_of("report");
    assert_true(work.done == 2 && work.workers == 0 && report.running == 1 && report.workers == 1);
    assert_int_equal(run_sql("SELECT count(*) FROM errand_workers"), 1);
    assert_int_equal(run_sql("SELECT max(keep) FROM errand_handlers"), HOUR);
}

static void a_refused_list_changes_nothing_and_can_be_put_right(void **state) {
    (void)state;
    join(two, "audit");
    struct handler_settings *audit = settings_handler(shared_settings, "audit");
    audit->queue[0] = 'f';
    assert_int_equal(try_to_join(one, "report audit"), ERRAND_INVALID);
    assert_int_equal(run_sql("SELECT count(*) FROM errand_workers"), 1);
    join(one, "work");
    submit("job");
    assert_takes(one, "job");
    assert_int_equal(try_to_join(one, "report audit work"), ERRAND_INVALID);
    conclude(one, "job", VERDICT_DONE);
    assert_takes(one, "");
    assert_int_equal(counts_of("work").done, 1);
    assert_int_equal(run_sql("SELECT count(*) FROM errand_handlers"), 2);
}

/* The worker's row says that it sits where nobody does, so the next to start takes it for dead. */
static void die_holding(struct peer *peer, bool is_isolated) {
    join(peer, "work");
    peer->asked->is_isolated = is_isolated;
    assert_takes(peer, "job");
    run_sql("UPDATE errand_workers SET seat = 999");
    peer_close(two);
    peer_open(two);
    join(two, "work");
    peer_close(peer);
    peer_open(peer);
}

static void only_code_inside_a_worker_comes_under_suspicion(void **state) {
    (void)state;
    submit("job");
    for (int i = 0; i < 2 * SUSPECT_AFTER_CRASHES; i++)
        die_holding(one, true);
    for (int i = 0; i < SUSPECT_AFTER_CRASHES; i++)
        die_holding(one, false);
    assert_takes(two, "");
    assert_true(two->has_suspect);

    run_sql("UPDATE errand_spans SET crashes = 2");
    two->asked->is_isolated = true;
    assert_takes(two, "job");
    assert_false(two->has_suspect);
    assert_int_equal(two->held.first->crashes, 0);
}

static void keep_reason(const errand_job_info *job, void *reason) {
    g_strlcpy(reason, job->waiting_for, 100);
}

static void trouble_is_shown_for_as_long_as_its_worker_has_it(void **state) {
    (void)state;
    join(two, "work");
    errand_id id = submit("job");
    *two->asked = (struct claim){.key_depth = 1, .health = {1, "connection refused", id, 42}};
    take(two);
    errand_handler_info info = counts_of("work");
    assert_string_equal(info.down, "connection refused");
    assert_string_equal(info.long_job, id.text);
    assert_int_equal(info.long_job_started_ms, 42);
    char reason[100];
    one->backend->ops->find(one->backend, &(errand_filter){.details = true}, keep_reason, reason,
                            &(errand_page){0});
    assert_non_null(strstr(reason, "is down: connection refused"));

    two->asked->health = (struct health){.version = 2};
    take(two);
    assert_true(!counts_of("work").down && !counts_of("work").long_job);
    two->asked->health = (struct health){3, .down = "again"};
    take(two);
    join(two, "work report");
    take(two);
    assert_string_equal(counts_of("work").down, "again");
    run_sql("UPDATE errand_workers SET seat = 999");
    assert_null(counts_of("work").down);
}

static void distant_retries_and_the_jobs_behind_them_are_counted_not_awaited(void **state) {
    (void)state;
    join(one, "work");
    submit("far", .key = "k");
    submit("near");
    assert_takes(one, "far,near");
    retry_in(one, "far", HOUR, "down");
    retry_in(one, "near", RETRY_HORIZON_MS, "down");
    for (int i = 0; i < 3; i++) {
        submit("behind a retry", .key = "k");
        submit("behind a delay", .key = "d", .delay_ms = i ? 0 : DAY);
    }
    assert_takes(one, "");
    assert_false(one->last.empty);
    clock_ms += RETRY_HORIZON_MS;
    assert_takes(one, "near");
    conclude(one, "near", VERDICT_DONE);
    assert_takes(one, "");
    assert_true(one->last.empty);
    assert_int_equal(one->last.retries_left, 4);
}

static const char *error_of_attempt(int attempt) {
    return attempt <= 5 ? "early" : attempt <= 70 ? "a long outage" : "late";
}

static void check_history(const errand_job_info *job, void *count) {
    assert_string_equal(job->error, error_of_attempt(job->attempts));
    assert_int_equal(job->history[job->history_count - 1].number, job->attempts);
    for (size_t i = 0; i < job->history_count; i++)
        assert_string_equal(job->history[i].error, error_of_attempt(job->history[i].number));
    *(size_t *)count = job->history_count;
}

static void history_is_bounded_and_holds_a_repeated_error_once(void **state) {
    (void)state;
    join(one, "work");
    submit("job");
    for (int attempt = 1; attempt <= 80; attempt++) {
        assert_takes(one, "job");
        retry_in(one, "job", 1, error_of_attempt(attempt));
        take(one);
        clock_ms++;
        size_t count = 0;
        errand_filter filter = {.error = error_of_attempt(attempt), .details = true};
        one->backend->ops->find(one->backend, &filter, check_history, &count, &(errand_page){0});
        assert_in_range(count, MIN(attempt, 50), MIN(attempt, 51));
    }
    assert_int_equal(run_sql("SELECT count(error) FROM errand_failures"), 2);
}

static void keep_tracestate(const errand_job_info *job, void *all) {
    g_string_append_printf(all, "%s;", job->tracestate);
}

static void each_job_keeps_its_own_tracestate(void **state) {
    (void)state;
    errand_request requests[50];
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < 50; i++) {
        requests[i] = (errand_request){"work", .traceparent = "p", .tracestate = i ? "a=1" : "b=2"};
        g_string_append_printf(expected, "%s;", requests[i].tracestate);
    }
    submit_all(requests, 50, NULL);
    join(one, "work");
    take(one);
    assert_string_equal(one->held.first->submitted.tracestate, "b=2");
    assert_string_equal(one->held.last->submitted.tracestate, "a=1");
    g_autoptr(GString) listed = g_string_new(NULL);
    one->backend->ops->find(one->backend, &(errand_filter){0}, keep_tracestate, listed,
                            &(errand_page){0});
    assert_string_equal(listed->str, expected->str);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        peers_test(another_list_of_handlers_keeps_the_worker_and_its_jobs),
        peers_test(a_refused_list_changes_nothing_and_can_be_put_right),
        peers_test(only_code_inside_a_worker_comes_under_suspicion),
        peers_test(trouble_is_shown_for_as_long_as_its_worker_has_it),
        peers_test(distant_retries_and_the_jobs_behind_them_are_counted_not_awaited),
        peers_test(history_is_bounded_and_holds_a_repeated_error_once),
        peers_test(each_job_keeps_its_own_tracestate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
