#include "checks.h"
#include "text/format.h"
#include "text/parse.h"
#include "text/suggest.h"

static int64_t duration_of(const char *text) {
    int64_t ms = -1;
    assert_ok(parse_duration(text, &ms));
    return ms;
}

static void durations_take_units_fractions_and_sums(void **state) {
    (void)state;
    assert_int_equal(duration_of("0"), 0);
    assert_int_equal(duration_of("250ms"), 250);
    assert_int_equal(duration_of("1.5s"), 1500);
    assert_int_equal(duration_of("1h 30m"), 5400000);
    assert_int_equal(duration_of("2w"), 14 * 86400000);
    const char *const minute[] = {"1min",         "1 Minute", "60 secs", "60S",
                                  "60000 millis", "PT1M",     "pt60s"};
    for (size_t i = 0; i < G_N_ELEMENTS(minute); i++)
        assert_int_equal(duration_of(minute[i]), 60000);
    assert_int_equal(duration_of("P1DT1H"), duration_of("1 day 1 hr"));
    const char *const bad[] = {"",      "10",  "-1s", "1e3s", "1.2.3s", "s",       "1M",   "1s.",
                               "0x10s", "P1M", "p1m", "P",    "PT",     "1 month", "1mss", "1,5s"};
    int64_t ms;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_invalid(parse_duration(bad[i], &ms), "is not a duration");
    assert_invalid(parse_duration("99999999999999999999999d", &ms), "hundred years");
    assert_invalid(parse_duration("0.1ms", &ms), "shorter than a millisecond");
}

static void durations_print_their_two_largest_units(void **state) {
    (void)state;
    assert_made(format_duration(0), "0s");
    assert_made(format_duration(250), "250ms");
    assert_made(format_duration(1500), "1s500ms");
    assert_made(format_duration(5401000), "1h30m");
    assert_made(format_duration(duration_of("2w")), "14d");
}

static void rates_have_a_count_and_a_period(void **state) {
    (void)state;
    int64_t count = 0, per_ms = 0;
    assert_ok(parse_rate("100/s", &count, &per_ms));
    assert_true(count == 100 && per_ms == 1000);
    assert_ok(parse_rate("3 / 10m", &count, &per_ms));
    assert_true(count == 3 && per_ms == 600000);
    const char *const each_minute[] = {"100/min", "100/minute", "100 per minute", "100/60 sec"};
    for (size_t i = 0; i < G_N_ELEMENTS(each_minute); i++) {
        assert_ok(parse_rate(each_minute[i], &count, &per_ms));
        assert_true(count == 100 && per_ms == 60000);
    }
    const char *const bad[] = {"", "100", "0/s", "1/0", "1/", "1.5/s", "1/9999d"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_invalid(parse_rate(bad[i], &count, &per_ms), "is not a rate");
}

static void sizes_need_a_unit(void **state) {
    (void)state;
    int64_t bytes = 0;
    const char *const same[] = {"1536KB", "1.5 MiB", "1.5m", "1.5Mi", "1572864B"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        assert_ok(parse_size(same[i], &bytes));
        assert_int_equal(bytes, 1572864);
    }
    const char *const bad[] = {"", "256", "MB", "-1MB", "1,5MB", "1 MBit"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_invalid(parse_size(bad[i], &bytes), "is not a size");
    assert_invalid(parse_size("99999999999999999999TB", &bytes), "over the limit");
}

static void times_need_a_zone_and_print_in_utc(void **state) {
    (void)state;
    int64_t ms = 0;
    assert_ok(parse_time("2030-01-31T09:00:00.250+09:00", &ms));
    assert_made(format_time(ms), "2030-01-31T00:00:00.250Z");
    const char *const same[] = {"2030-01-31 09:00+09:00", "2030-01-31 09:00:00 +0900",
                                "2030-01-31t00:00z", "2030-01-31 00:00 UTC"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        assert_ok(parse_time(same[i], &ms));
        assert_made(format_time(ms), "2030-01-31T00:00:00.000Z");
    }
    assert_invalid(parse_time("2030-01-31T09:00:00 09:00", &ms), "with a zone");
    assert_made(format_time(-1), "1969-12-31T23:59:59.999Z");
    assert_invalid(parse_time("2030-01-31T09:00:00", &ms), "with a zone");
    assert_invalid(parse_time("2030-02-30T09:00:00Z", &ms), "ISO 8601");
}

static void safe_text_cannot_act_on_a_terminal(void **state) {
    (void)state;
    assert_made(format_safe("서울 \033[2J\r\n\xff", -1, 0), "서울 \\x1b[2J\\r\\n\\xff");
    g_autoptr(GString) marks = g_string_new(NULL);
    g_string_append_unichar(g_string_append_unichar(marks, 0x9b), 0x202e);
    assert_made(format_safe(marks->str, -1, 0), "\\u009b\\u202e");
    assert_made(format_safe("a\0b", 3, 0), "a\\x00b");
    assert_made(format_safe("서울특별시", -1, 2), "서울...");
    assert_made(format_safe("서", 2, 0), "\\xec\\x84");
}

static void json_strings_are_valid_whatever_the_bytes(void **state) {
    (void)state;
    GString *out = g_string_new(NULL);
    format_json_string(out, "\"서\\\n\0\xff", 8);
    format_json_string(out, NULL, -1);
    assert_made(g_string_free(out, FALSE), "\"\\\"서\\\\\\n\\u0000\\ufffd\"null");
}

static void only_a_close_word_is_hinted(void **state) {
    (void)state;
    const char *const words[] = {"list", "status", "max-attempts", NULL};
    assert_made(suggest_hint("stauts", words), " (did you mean \"status\"?)");
    assert_made(suggest_hint("attempts", words), " (did you mean \"max-attempts\"?)");
    assert_made(suggest_hint("frobnicate", words), "");
    assert_null(suggest_nearest("lxxx", words));
    assert_true(suggest_is_slip("Satus", "status") && !suggest_is_slip("status", "status"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_take_units_fractions_and_sums),
        cmocka_unit_test(durations_print_their_two_largest_units),
        cmocka_unit_test(rates_have_a_count_and_a_period),
        cmocka_unit_test(sizes_need_a_unit),
        cmocka_unit_test(times_need_a_zone_and_print_in_utc),
        cmocka_unit_test(safe_text_cannot_act_on_a_terminal),
        cmocka_unit_test(json_strings_are_valid_whatever_the_bytes),
        cmocka_unit_test(only_a_close_word_is_hinted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
