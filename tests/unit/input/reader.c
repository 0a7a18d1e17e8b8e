/* Lines and JSON. */
#include "reading.h"

static const struct reader_options lines = {.format = FORMAT_LINES};
static const struct reader_options jsonl = {.format = FORMAT_JSONL, .is_format_given = true};
static const struct reader_options json = {.format = FORMAT_JSON};
static const struct reader_options given_json = {.format = FORMAT_JSON, .is_format_given = true};
static const struct reader_options keyed_jsonl = {.format = FORMAT_JSONL, .field_names = {"k"}};

static void lines_lose_only_their_ends(void **state) {
    (void)state;
    assert_reads(&lines, " a \r\n\n \nb\rc\nd", "1: a  4:b\rc 5:d");
    assert_reads(&lines, "a\rb\r", "1:a 2:b");
    g_autofree char *endless = g_strnfill(1100000, 'x');
    assert_reads(&lines, endless, "!1: the row is over the payload limit");
}

static void json_is_checked_and_never_rewritten(void **state) {
    (void)state;
    assert_reads(&keyed_jsonl,
                 "{'n': 19.99, 'k': 123456789012345678901234567890, 'big': 1e999}\n"
                 "{'in': {'k': 1}, '\\u006b': 'a\\u0062', 'z': ['\\u0000', null, -0.5E+2]}",
                 "1:<123456789012345678901234567890>"
                 "{'n': 19.99, 'k': 123456789012345678901234567890, 'big': 1e999} "
                 "2:<ab>{'in': {'k': 1}, '\\u006b': 'a\\u0062', 'z': ['\\u0000', null, -0.5E+2]}");
    const char *const bad[] = {"{",       "[1,]",   "{'a':1,}", "01",    "1.",    "-",  "'\\x'",
                               "'\\u12'", "'a\tb'", "tru",      "{} {}", "{a:1}", "NaN"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_reads(&jsonl, bad[i], "!1: bad JSON");
    g_autofree char *deep = g_strnfill(100000, '[');
    assert_reads(&jsonl, deep, "!1: the JSON is nested");
}

static void a_key_field_must_hold_a_value(void **state) {
    (void)state;
    assert_reads(&keyed_jsonl, "{'a': {'k': 1}}", "!1: the field 'k' is missing");
    assert_reads(&keyed_jsonl, "{'k': null}", "!1: the field 'k' is not a string");
    assert_reads(&keyed_jsonl, "{'k': 'a\\u0000b'}", "!1: the field 'k' holds a NUL");
    assert_reads(&keyed_jsonl, "{'k': 1, 'k': 2}", "!1: the field 'k' is there twice");
}

static void lines_that_are_another_format_are_doubtful(void **state) {
    (void)state;
    assert_reads(&lines, "[\n {'a': 1}\n]\n", "!1: this looks like JSON");
    assert_reads(&lines, "\n{\n 'a': 1\n}\n", "!2: this looks like JSON");
    assert_reads(&lines, "{'a':1}{'a':2}", "!1: this looks like JSON");
    assert_reads(&lines, "[{'a':1},{'a':2}]\n\n", "!1: the only line is a JSON array");
    assert_reads(&lines, "id\temail\n1\ta@example.com\n", "!1: this looks like a table's header");
    assert_reads(&lines, "[{'a':1}]\n[{'a':2}]", "1:[{'a':1}] 2:[{'a':2}]");
    assert_reads(&lines, "[INFO] started\n", "1:[INFO] started");
    assert_reads(&lines, "Kim, Minji\n", "1:Kim, Minji");
    assert_reads(&(struct reader_options){FORMAT_LINES, .is_format_given = true}, "[\nid,name",
                 "1:[ 2:id,name");
}

static void an_array_gives_its_elements_as_they_are_written(void **state) {
    (void)state;
    assert_reads(&json, "[{'a': 19.990}, 'x\\'],', -1e9,[[]] ,null]",
                 "1:{'a': 19.990} 1:'x\\'],' 1:-1e9 1:[[]] 1:null");
    assert_reads(&json, "\r\n[\r\n {\r\n  'a': '\\\\'\r\n },\r\n 2\r\n]\r\n",
                 "3:{\r\n  'a': '\\\\'\r\n } 6:2");
    assert_reads(&json, "[ ]", "");
    assert_reads(&keyed_jsonl, "\n[\n{'k':1},\n\n{'k':2}]", "3:<1>{'k':1} 5:<2>{'k':2}");
    assert_reads(&json, "{\n'a': 1}{'a': 2}\n[3]\n4", "1:{\n'a': 1} 2:{'a': 2} 3:[3] 4:4");
    assert_reads(&(struct reader_options){FORMAT_JSON, .field_names = {"k"}}, "[{'k':7},\n{}]",
                 "1:<7>{'k':7} !2: the field 'k' is missing");
}

static void a_broken_document_is_refused_where_it_breaks(void **state) {
    (void)state;
    assert_reads(&json, "[1,\n2", "1:1 2:2 !2: bad JSON: the input ends before");
    assert_reads(&json, "[1,\n]", "1:1 !2: bad JSON: unexpected ]");
    assert_reads(&json, "[1\n2]", "1:1 !2: bad JSON: unexpected 2");
    assert_reads(&json, "1,2", "1:1 !1: bad JSON: unexpected ,");
    assert_reads(&json, "[\n{\n'a' 1}]", "!2: bad JSON at column 5 of the value's line 2");
    assert_reads(&json, "{'a':1\n{'a':2}\n", "!1: bad JSON at column 1 of the value's line 2");
    g_autofree char *filler = g_strnfill(1100000, 'x');
    g_autofree char *huge = g_strconcat("{'a':'", filler, "'}", NULL);
    assert_reads(&json, huge, "!1: the value is over the payload limit");
}

static void several_arrays_or_a_wrapped_one_are_doubtful(void **state) {
    (void)state;
    assert_reads(&json, "[1]\n[2]\n", "1:1 !2: more follows the first array");
    assert_reads(&given_json, "[1]\n[2]\n", "1:1 2:2");
    assert_reads(&json, "{'rows': [{}]}",
                 "!1: this is one object that holds a list; give --rows-in 'rows'");
    assert_reads(&json, "{'ids': [1, 2]}", "!1: this is one object that holds a list");
    assert_reads(&json, "{'n': 1, 'tags': [2]}", "1:{'n': 1, 'tags': [2]}");
    assert_reads(&given_json, "{'rows': [{}]}", "1:{'rows': [{}]}");
    assert_reads(&json, "{'rows': [{}]}\n{}", "1:{'rows': [{}]} 2:{}");

    const struct reader_options wrapped = {FORMAT_JSON, .rows_in = "rows"};
    assert_reads(&wrapped,
                 "{'n': 2, 'm': {'rows': [0]}, 'rows':\n[1, {}], 'z': ['rows']}\n{'rows': [3]}",
                 "2:1 2:{} 3:3");
    assert_reads(&wrapped, "{'row': [1]}", "!1: --rows-in needs an object whose member 'rows'");
    assert_reads(&wrapped, "[1]", "!1: --rows-in needs an object");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_lose_only_their_ends),
        cmocka_unit_test(json_is_checked_and_never_rewritten),
        cmocka_unit_test(a_key_field_must_hold_a_value),
        cmocka_unit_test(lines_that_are_another_format_are_doubtful),
        cmocka_unit_test(an_array_gives_its_elements_as_they_are_written),
        cmocka_unit_test(a_broken_document_is_refused_where_it_breaks),
        cmocka_unit_test(several_arrays_or_a_wrapped_one_are_doubtful),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
