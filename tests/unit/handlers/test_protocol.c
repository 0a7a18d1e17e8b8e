#include "backends/memory/backend.h"
#include "backends/sqlite/backend.h"
#include "handlers/protocol.h"
#include "job/backend.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { JOBS = 4 };

static const struct settings settings = {.mode = MODE_MEMORY};
static struct backend backend = {.settings = &settings,
                                 .kind = &memory_kind,
                                 .all_kinds = (const struct backend_kind *[]){&sqlite_kind, NULL}};
static const struct handler_settings handler = {.name = "h", .queue = "q"};
static errand_job *jobs[JOBS];
static struct pending pending;

static int set_up(G_GNUC_UNUSED void **state) {
    for (int i = 0; i < JOBS; i++) {
        jobs[i] = job_create(sizeof(errand_job), &backend, &handler,
                             &(struct submitted){.payload = "x", .size = 1});
        jobs[i]->submitted.id.text[0] = (char)('0' + i);
    }
    pending_init(&pending, jobs, JOBS);
    return 0;
}

static int tear_down(G_GNUC_UNUSED void **state) {
    pending_finish(&pending);
    for (int i = 0; i < JOBS; i++)
        job_destroy(jobs[i]);
    return 0;
}

static errand_status reply(const char *line) {
    return protocol_take_reply(&pending, line, strlen(line));
}

static void assert_written(const char *payload, size_t size, const char *key, const char *rest) {
    errand_job *job = job_create(sizeof(errand_job), &backend, &handler,
                                 &(struct submitted){.payload = payload, .size = size, .key = key});
    g_autoptr(GString) line = g_string_new(NULL);
    protocol_append_job(line, job);
    g_autofree char *expected =
        g_strconcat("{\"id\":\"\",\"queue\":\"q\",\"attempt\":1,", rest, "}", NULL);
    assert_string_equal(line->str, expected);
    job_destroy(job);
}

static void text_is_a_string_and_other_bytes_are_base64(G_GNUC_UNUSED void **state) {
    assert_written("", 0, NULL, "\"payload\":\"\"");
    assert_written("[19.99]\n", 8, "k\"", "\"key\":\"k\\\"\",\"payload\":\"[19.99]\\n\"");
    assert_written("a\0b", 3, "\xff", "\"key_base64\":\"/w==\",\"payload_base64\":\"YQBi\"");
}

static void replies_come_in_any_order(G_GNUC_UNUSED void **state) {
    assert_false(reply("{\"id\": \"2\", \"retry_after\": 1.5}"));
    assert_false(reply("{\"id\": \"0\", \"result\": \"a\\u0000b\"}\r"));
    assert_false(reply(""));
    assert_false(reply("{\"give_up\": \"never\", \"id\": \"3\"}"));
    assert_false(reply("{\"id\": \"1\", \"error\": \"%s%n\"}"));

    assert_int_equal(pending.count, 0);
    assert_int_equal(jobs[0]->attempt.output_size, 3);
    assert_memory_equal(jobs[0]->attempt.output, "a\0b", 3);
    assert_int_equal(jobs[1]->attempt.outcome, ERRAND_RETRY);
    assert_string_equal(jobs[1]->attempt.output, "%s%n");
    assert_true(jobs[2]->attempt.postponed);
    assert_int_equal(jobs[2]->attempt.postponed_ms, 1500);
    assert_int_equal(jobs[3]->attempt.outcome, ERRAND_GIVE_UP);
}

static void a_job_is_answered_once(G_GNUC_UNUSED void **state) {
    assert_false(reply("{\"id\": \"1\"}"));
    assert_int_equal(reply("{\"id\": \"1\", \"error\": \"late\"}"), ERRAND_INVALID);
    assert_int_equal(jobs[1]->attempt.outcome, ERRAND_DONE);
}

static void a_doubtful_reply_is_no_outcome(G_GNUC_UNUSED void **state) {
    const char *const lines[] = {
        "starting up",
        "{}",
        "[{\"id\": \"0\"}]",
        "{\"id\": 0}",
        "{\"id\": \"9\"}",
        "{\"id\": \"0\", \"eror\": \"typo\"}",
        "{\"id\": \"0\", \"result\": 19.99}",
        "{\"id\": \"0\", \"result\": \"a\", \"error\": \"b\"}",
        "{\"id\": \"0\", \"result_base64\": \"not base64!\"}",
        "{\"id\": \"0\", \"retry_after\": \"1s\"}",
        "{\"id\": \"0\", \"progress\": 101}",
        "{\"id\": \"0\", \"progress\": 100, \"result\": \"a\"}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        assert_int_equal(reply(lines[i]), ERRAND_INVALID);
    assert_int_equal(pending.count, JOBS);
}

static void nesting_is_refused_before_it_is_parsed(G_GNUC_UNUSED void **state) {
    g_autofree char *deep = g_strnfill(100000, '[');
    assert_int_equal(reply(deep), ERRAND_INVALID);
    assert_non_null(strstr(errand_last_error(), "flat object"));

    g_autofree char *quoted = g_strconcat("{\"id\": \"0\", \"result\": \"\\\"", deep, "\"}", NULL);
    assert_false(reply(quoted));
}

static void only_the_stopped_job_of_a_batch_is_blamed(G_GNUC_UNUSED void **state) {
    assert_false(reply("{\"id\": \"0\"}"));
    job_stop(jobs[2], STOP_CANCEL);
    pending_retry(&pending, "killed");

    assert_int_equal(jobs[0]->attempt.outcome, ERRAND_DONE);
    assert_true(jobs[1]->attempt.postponed && jobs[3]->attempt.postponed);
    assert_string_equal(jobs[2]->attempt.output, "killed");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(text_is_a_string_and_other_bytes_are_base64),
        TEST(replies_come_in_any_order),
        TEST(a_job_is_answered_once),
        TEST(a_doubtful_reply_is_no_outcome),
        TEST(nesting_is_refused_before_it_is_parsed),
        TEST(only_the_stopped_job_of_a_batch_is_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
