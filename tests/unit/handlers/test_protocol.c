#include "handlers/lines.h"
#include "handlers/protocol.h"
#include "job/job.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { JOBS = 4 };

static const struct handler_settings handler = {.name = "h", .queue = "q"};
static errand_job *jobs[JOBS];
static struct pending pending;

static int set_up(G_GNUC_UNUSED void **state) {
    for (int i = 0; i < JOBS; i++) {
        jobs[i] = job_create(sizeof(errand_job), &handler,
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

static void take_line(G_GNUC_UNUSED struct line_reader *reader, const char *line, size_t size,
                      bool is_cut) {
    struct reply found;
    errand_job *job = protocol_match(&pending, &found, line, size, is_cut);
    if (job && reply_is_meant(&found))
        protocol_apply(&pending, job, &found);
}

/* Whether the line gave a job its outcome. It arrives in pieces, and with no line break. */
static bool reply(const char *line) {
    size_t before = pending.count;
    struct line_reader reader = {take_line, .limit = REPLY_LINE_MAX};
    for (size_t left = strlen(line), piece; left > 0; left -= piece, line += piece)
        line_reader_add(&reader, line, piece = left > 100 ? 100 : MIN(left, 7));
    line_reader_finish(&reader);
    return pending.count < before;
}

static void assert_written(const char *payload, size_t size, const char *key, const char *rest) {
    errand_job *job = job_create(sizeof(errand_job), &handler,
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
    assert_true(reply("{\"id\": \"2\", \"retry_after\": 1.5}"));
    assert_true(reply("{\"id\": \"0\", \"result\": \"a\\u0000b\"}\r"));
    assert_false(reply(""));
    assert_true(reply("{\"give_up\": \"never\", \"id\": \"3\"}"));
    assert_true(reply("{\"id\": \"1\", \"error\": \"%s%n\"}"));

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
    assert_true(reply("{\"id\": \"1\"}"));
    assert_false(reply("{\"id\": \"1\", \"error\": \"late\"}"));
    assert_int_equal(jobs[1]->attempt.outcome, ERRAND_DONE);
}

static void what_else_is_printed_is_no_outcome(G_GNUC_UNUSED void **state) {
    const char *const lines[] = {
        "starting up",
        "{}",
        "[{\"id\": \"0\"}]",
        "{\"id\": 0}",
        "{\"id\": \"9\"}",
        "{\"id\": \"0\", \"level\": \"info\", \"error\": \"logged\"}",
        "{\"id\": \"0\", \"progress\": 101}",
        "{\"id\": \"0\", \"note\": \"alone\"}",
        "got {\"id\":\"0\",\"queue\":\"q\",\"attempt\":1,\"payload\":\"x\"}",
        "{\"job\": {\"id\": \"0\"}}",
        "{\"id\": \"0\"} was sent",
        "INFO {\"job\": {\"id\": \"0\", \"error\": \"logged\"}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        assert_false(reply(lines[i]));
    g_autofree char *deep = g_strnfill(100000, '{');
    assert_false(reply(deep));
}

static void a_reply_counts_however_loosely_it_is_written(G_GNUC_UNUSED void **state) {
    const struct {
        const char *line;
        errand_outcome outcome;
        const char *output;
    } cases[] = {
        {"sending {1 of 2}... {\"id\": \"0\", \"result\": \"a\"}", ERRAND_DONE, "a"},
        {"{\"id\": \"0\", \"result\": \"a\"}from another thread", ERRAND_DONE, "a"},
        {"{\"id\": \"0\", \"result\": [NaN, -Infinity]}", ERRAND_DONE, "[NaN, -Infinity]"},
        {"{\"id\": \"0\", \"result\": \"a\", \"status\": \"ok\"}", ERRAND_DONE, "a"},
        {"{\"id\": \"0\", \"result\": \"a\", \"error\": \"\"}", ERRAND_DONE, "a"},
        {"{\"id\": \"0\", \"error\": \"\"}", ERRAND_RETRY, ""},
        {"{\"id\": \"0\", \"result\": 19.99}", ERRAND_DONE, "19.99"},
        {"{\"id\": \"0\", \"result\": {\"n\": [1e400]}}", ERRAND_DONE, "{\"n\": [1e400]}"},
        {"{\"id\": \"0\", \"result\": \"a\", \"error\": null}", ERRAND_DONE, "a"},
        {"{\"id\": \"0\", \"result\": \"a\", \"progress\": 100}", ERRAND_DONE, "a"},
        {"{\"id\": \"0\", \"result\": \"\\ud83d\"}", ERRAND_DONE, "\\ud83d"},
        {"{\"id\": \"0\", \"result_base64\": \"YWJj\\nZA==\\n\"}", ERRAND_DONE, "abcd"},
        {"{\"id\": \"0\", \"result\": null, \"error\": {\"code\": 7}}", ERRAND_RETRY,
         "{\"code\": 7}"},
        {"{\"id\": \"0\", \"result\": \"a\", \"error\": \"b\\nc\"}", ERRAND_RETRY, "b\nc"},
        {"{\"id\": \"0\", \"retry_after\": \"1s\"}", ERRAND_RETRY,
         "bad reply: retry_after must be a number of seconds"},
        {"{\"id\": \"0\", \"result_base64\": \"not base64!\"}", ERRAND_GIVE_UP,
         "bad reply: result_base64 is not padded base64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(reply(cases[i].line));
        assert_int_equal(jobs[0]->attempt.outcome, cases[i].outcome);
        assert_string_equal(jobs[0]->attempt.output, cases[i].output);
        tear_down(NULL);
        set_up(NULL);
    }
}

static void a_line_past_the_limit_still_gives_its_outcome(G_GNUC_UNUSED void **state) {
    g_autofree char *flood = g_strnfill(REPLY_LINE_MAX + 10000, 'x');
    const char *const ends[JOBS][2] = {
        {"{\"id\": \"0\", \"result\": \"", "\"}"},
        {"{\"result\": [\"", "\"], \"id\": \"1\"}"},
        {"{\"id\": \"2\", \"error\": \"first", "last\"}"},
        {"chatter", "{\"id\": \"3\", \"result\": \"a\"}"},
    };
    for (int i = 0; i < JOBS; i++) {
        g_autofree char *line = g_strconcat(ends[i][0], flood, ends[i][1], NULL);
        assert_true(reply(line));
    }
    assert_true(jobs[0]->attempt.result_is_dropped && jobs[1]->attempt.result_is_dropped);
    assert_int_equal(jobs[2]->attempt.outcome, ERRAND_RETRY);
    assert_true(g_str_has_prefix(jobs[2]->attempt.output, "first"));
    assert_true(g_str_has_suffix(jobs[2]->attempt.output, "last"));
    assert_string_equal(jobs[3]->attempt.output, "a");
}

static void only_the_stopped_job_of_a_batch_is_blamed(G_GNUC_UNUSED void **state) {
    assert_true(reply("{\"id\": \"0\"}"));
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
        TEST(what_else_is_printed_is_no_outcome),
        TEST(a_reply_counts_however_loosely_it_is_written),
        TEST(a_line_past_the_limit_still_gives_its_outcome),
        TEST(only_the_stopped_job_of_a_batch_is_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
