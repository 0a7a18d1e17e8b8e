#include "schedules/cron.h"

#include "checks.h"
#include "text/format.h"
#include "text/parse.h"

/* `expected` holds the next ticks in UTC, each as "2030-01-31T09:00", with spaces between. */
static void assert_ticks(const char *expression, const char *zone, const char *after,
                         const char *expected) {
    struct schedule_settings schedule = {0};
    int64_t ms = 0;
    assert_ok(cron_create(expression, zone, &schedule.cron));
    assert_ok(parse_time(after, &ms));
    GString *ticks = g_string_new(NULL);
    while (ticks->len < strlen(expected)) {
        ms = schedule_next_ms(&schedule, ms);
        g_autofree char *time = format_time(ms);
        g_string_append_printf(ticks, "%s%.16s", ticks->len ? " " : "", time);
    }
    cron_destroy(schedule.cron);
    assert_made(g_string_free(ticks, FALSE), expected);
}

static void fields_take_names_ranges_steps_and_lists(void **state) {
    (void)state;
    const char *tuesday = "2030-01-01T00:00:00Z";
    assert_ticks("*/25 * * * *", NULL, tuesday,
                 "2030-01-01T00:25 2030-01-01T00:50 2030-01-01T01:00");
    assert_ticks("5,7 9-17/8 * * *", NULL, tuesday,
                 "2030-01-01T09:05 2030-01-01T09:07 2030-01-01T17:05");
    assert_ticks("0 0 * FEB fri-sun", NULL, tuesday,
                 "2030-02-01T00:00 2030-02-02T00:00 2030-02-03T00:00 2030-02-08T00:00");
    assert_ticks("0 0 * * 7", NULL, tuesday, "2030-01-06T00:00");
    assert_ticks("@daily", "Asia/Seoul", tuesday, "2030-01-01T15:00 2030-01-02T15:00");
    assert_ticks("0 0 29 2 *", NULL, "2096-03-01T00:00:00Z", "2104-02-29T00:00");
}

static void two_day_fields_need_one_match_unless_one_starts_with_a_star(void **state) {
    (void)state;
    assert_ticks("0 0 3 * mon", NULL, "2030-01-01T00:00:00Z", "2030-01-03T00:00 2030-01-07T00:00");
    assert_ticks("0 0 */2 * mon", NULL, "2030-01-01T00:00:00Z",
                 "2030-01-07T00:00 2030-01-21T00:00");
}

static void a_skipped_time_fires_as_the_clocks_jump(void **state) {
    (void)state;
    assert_ticks("30 2 * * *", "America/New_York", "2030-03-09T00:00:00Z",
                 "2030-03-09T07:30 2030-03-10T07:00 2030-03-11T06:30");
    assert_ticks("0 0 8 9 *", "America/Santiago", "2024-01-01T00:00:00Z", "2024-09-08T04:00");
}

static void a_repeated_time_fires_once(void **state) {
    (void)state;
    assert_ticks("30 1 * * *", "America/New_York", "2030-11-02T00:00:00Z",
                 "2030-11-02T05:30 2030-11-03T05:30 2030-11-04T06:30");
    assert_ticks("30 1 * * *", "America/New_York", "2030-11-03T06:10:00Z", "2030-11-04T06:30");
}

static void an_hourly_schedule_keeps_its_pace_through_both_changes(void **state) {
    (void)state;
    assert_ticks("30 * * * *", "America/New_York", "2030-11-03T05:00:00Z",
                 "2030-11-03T05:30 2030-11-03T06:30 2030-11-03T07:30");
    assert_ticks("30 * * * *", "America/New_York", "2030-03-10T06:00:00Z",
                 "2030-03-10T06:30 2030-03-10T07:30");
}

static void every_time_of_day_fires_once_a_day_for_a_year(void **state) {
    (void)state;
    const char *const zones[] = {"Europe/Berlin", "Australia/Lord_Howe", "America/Havana"};
    const char *const times[] = {"0 0 * * *", "45 1 * * *", "0 2 * * *", "15 2 * * *", "0 3 * * *"};
    for (size_t i = 0; i < G_N_ELEMENTS(zones) * G_N_ELEMENTS(times); i++) {
        struct schedule_settings schedule = {0};
        assert_ok(cron_create(times[i % 5], zones[i / 5], &schedule.cron));
        int64_t first = schedule_next_ms(&schedule, INT64_C(1893456000000)), ms = first;
        for (int day = 0; day < 365; day++)
            ms = schedule_next_ms(&schedule, ms);
        cron_destroy(schedule.cron);
        assert_int_equal(ms - first, INT64_C(365) * 86400000);
    }
}

static void six_fields_skip_and_repeat_with_the_clocks(void **state) {
    (void)state;
    assert_ticks("0 30 2 * * *", "EST5EDT", "2030-03-09T00:00:00Z",
                 "2030-03-09T07:30 2030-03-11T06:30");
    assert_ticks("0 30 1 * * *", "EST5EDT", "2030-11-03T00:00:00Z",
                 "2030-11-03T05:30 2030-11-03T06:30 2030-11-04T06:30");
}

static void a_month_without_the_day_has_no_tick(void **state) {
    (void)state;
    const char *start = "2027-01-01T00:00:00Z";
    assert_ticks("0 0 0 * * MON#5", NULL, start, "2027-03-29T00:00 2027-05-31T00:00");
    assert_ticks("0 0 0 L-30 * *", NULL, start, "2027-03-01T00:00 2027-05-01T00:00");
    assert_ticks("0 0 0 31W * *", NULL, start,
                 "2027-03-31T00:00 2027-05-31T00:00 2027-07-30T00:00");
    assert_ticks("0 0 0 29 2 SUN#5", NULL, "2089-01-01T00:00:00Z", "2128-02-29T00:00");
}

static void five_fields_take_the_same_letters(void **state) {
    (void)state;
    const char *start = "2030-01-01T00:00:00Z";
    assert_ticks("0 0 L * ?", NULL, start, "2030-01-31T00:00 2030-02-28T00:00");
    assert_ticks("0 0 ? * fri#2,5L", NULL, start, "2030-01-11T00:00 2030-01-25T00:00");
    assert_ticks("0 0 1W 6 *", NULL, start, "2030-06-03T00:00");
}

static uint32_t rule(const char *expression, const char *zone) {
    struct schedule_settings schedule = {0};
    assert_ok(cron_create(expression, zone, &schedule.cron));
    uint32_t number = schedule_rule(&schedule);
    cron_destroy(schedule.cron);
    return number;
}

static void a_rule_is_known_by_its_times_and_not_its_spelling(void **state) {
    (void)state;
    assert_int_equal(rule("@weekly", NULL), rule("0  0 * * SUN", "UTC"));
    assert_int_not_equal(rule("@weekly", NULL), rule("@weekly", "Asia/Seoul"));
    assert_int_not_equal(rule("0 0 L * *", NULL), rule("0 0 LW * *", NULL));
    /* Stores hold these numbers. This one starts the SHA-256 of "1000". */
    assert_int_equal(schedule_rule(&(struct schedule_settings){.every_ms = 1000}), 0x40510175);
}

static void intervals_tick_on_their_multiples(void **state) {
    (void)state;
    const struct schedule_settings schedule = {.every_ms = 1000};
    assert_int_equal(schedule_next_ms(&schedule, 4999), 5000);
    assert_int_equal(schedule_next_ms(&schedule, 5000), 6000);
}

static void bad_expressions_and_zones_name_their_fault(void **state) {
    (void)state;
    const char *const bad[][2] = {
        {"", "five fields"},
        {"0 3 * *", "five fields"},
        {"0 0 3 * * ? 2030", "none for the year"},
        {"0 3 * * * ./report.sh", "day of week (six fields start with the second)"},
        {"@every 5m", "every: 5m"},
        {"0 0 0 1-5W * *", "W after one day"},
        {"0 0 0 L-31 * *", "L-1 to L-30"},
        {"0 0 0 * * MON#6", "after the #"},
        {"0 0 0 1 * MON#2", "never fires"},
        {"@reboot", "five fields"},
        {"60 * * * *", "in the minute"},
        {"* 5-1 * * *", "backwards"},
        {"*/0 * * * *", "the step"},
        {"*/90 * * * *", "the step"},
        {"1,,2 * * * *", "in the minute"},
        {"* * * * xyz", "day of week"},
        {"0 0 30 2 *", "never fires"},
        {"0 0 31 4,6 *", "never fires"},
    };
    struct cron *cron = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_invalid(cron_create(bad[i][0], NULL, &cron), bad[i][1]);
    assert_invalid(cron_create("0 30 2 ? 3 SUN#2", "America/New_York", &cron), "clocks skip");
    assert_invalid(cron_create("@daily", "asia/soul", &cron), "did you mean \"Asia/Seoul\"");
    const char *const zones[] = {"Asia", "KST", "UTC+9", "KST-9", "/etc/passwd", "Etc/../UTC", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++)
        assert_invalid(cron_create("@daily", zones[i], &cron), "unknown time zone");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_take_names_ranges_steps_and_lists),
        cmocka_unit_test(two_day_fields_need_one_match_unless_one_starts_with_a_star),
        cmocka_unit_test(a_skipped_time_fires_as_the_clocks_jump),
        cmocka_unit_test(a_repeated_time_fires_once),
        cmocka_unit_test(an_hourly_schedule_keeps_its_pace_through_both_changes),
        cmocka_unit_test(every_time_of_day_fires_once_a_day_for_a_year),
        cmocka_unit_test(six_fields_skip_and_repeat_with_the_clocks),
        cmocka_unit_test(a_month_without_the_day_has_no_tick),
        cmocka_unit_test(five_fields_take_the_same_letters),
        cmocka_unit_test(a_rule_is_known_by_its_times_and_not_its_spelling),
        cmocka_unit_test(intervals_tick_on_their_multiples),
        cmocka_unit_test(bad_expressions_and_zones_name_their_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
