/* What a worker makes of the ticks that earlier workers stored. Usage: history MODE
 *
 * A worker that starts and stops at once still makes one round of its schedules, so each visit
 * below is one deploy, and no test waits for a tick. */
#include "../../conformance/rig.h"

#include "api/handle.h"
#include "job/backend.h"

#include <string.h>
#include <unistd.h>

#define YEARLY "schedules: {s: {cron: '0 0 1 1 *', queue: q, overlap: true}}\n"
#define DAILY "schedules: {s: {cron: '0 3 * * *', queue: q, overlap: true}}\n"
#define IN_SEOUL "schedules: {s: {cron: '0 3 * * *', zone: Asia/Seoul, queue: q, overlap: true}}\n"
#define HOURLY "schedules: {s: {every: 1h, queue: q, overlap: true}}\n"
#define NONE "keep: 7d\n"

/* Gives the rig a new config, with the same store. */
static void read_file(struct rig *rig, const char *name, const char *yaml) {
    static const char *const kept[] = {"mode", "db", "kafka.brokers", "kafka.prefix",
                                       "kafka.partitions"};
    errand_config *config = errand_config_create();
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        assert_ok(errand_config_set(config, kept[i], errand_config_get(rig->config, kept[i])));
    errand_config_destroy(rig->config);
    rig->config = config;
    g_autofree char *path = g_build_filename(rig->directory, name, NULL);
    unlink(path);
    assert_true(g_file_set_contents_full(path, yaml, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    assert_ok(errand_config_load(config, path));
}

/* Returns how many jobs the store then holds. */
static int64_t start_and_stop(struct rig *rig) {
    rig_start(rig, "");
    rig_open(rig, "");
    return rig_counts(rig, NULL).ready;
}

static int64_t visit(struct rig *rig, const char *yaml) {
    read_file(rig, "errand.yaml", yaml);
    return start_and_stop(rig);
}

/* Starts at 06:30 UTC on a 1 March, hours from any tick of the cron schedules above. */
static int set_up(void **state) {
    rig_setup(state);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(GDateTime) start = g_date_time_new_utc(g_date_time_get_year(now) + 1, 3, 1, 6, 30, 0);
    rig_pass_time(*state, g_date_time_to_unix(start) * SECOND - rig_now_ms());
    return 0;
}

static void downtime_is_made_up_for_once(void **state) {
    struct rig *rig = *state;
    assert_int_equal(visit(rig, DAILY), 0);
    rig_pass_time(rig, 3L * DAY);
    assert_int_equal(visit(rig, "schedules: {s: {cron: '00 3 * * 0-6', queue: q, payload: x}}"), 1);
    assert_int_equal(visit(rig, DAILY), 1);
}

static void an_edited_rule_counts_from_the_edit(void **state) {
    struct rig *rig = *state;
    const char *const edits[] = {YEARLY, DAILY, IN_SEOUL, HOURLY, DAILY};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        rig_pass_time(rig, 2L * DAY);
        assert_int_equal(visit(rig, edits[i]), 0);
    }
    assert_int_equal(visit(rig, DAILY), 0);
    rig_pass_time(rig, DAY);
    assert_int_equal(visit(rig, DAILY), 1);
}

static void a_schedule_that_was_removed_owes_nothing_when_it_is_restored(void **state) {
    struct rig *rig = *state;
    visit(rig, "handlers: {q: {}}\n" DAILY);
    visit(rig, NONE);
    rig_pass_time(rig, 2L * DAY);
    assert_int_equal(visit(rig, DAILY), 0);
    rig_pass_time(rig, DAY);
    assert_int_equal(visit(rig, DAILY), 1);
}

static void a_worker_that_never_had_the_schedule_does_not_remove_it(void **state) {
    struct rig *rig = *state;
    visit(rig, DAILY);
    read_file(rig, "other.yaml", NONE);
    start_and_stop(rig);
    read_file(rig, "errand.yaml", DAILY);
    errand_config_clear_schedules(rig->config);
    start_and_stop(rig);
    rig_pass_time(rig, DAY);
    assert_int_equal(visit(rig, DAILY), 1);
}

static void a_schedule_from_a_flag_is_not_removed_by_the_file(void **state) {
    struct rig *rig = *state;
    for (int day = 0; day < 2; day++) {
        read_file(rig, "errand.yaml", NONE);
        rig_configure(rig, "schedules.q.cron=0 3 * * *");
        assert_int_equal(start_and_stop(rig), day);
        visit(rig, NONE);
        rig_pass_time(rig, DAY);
    }
}

/* errand 1.0 stored the time and no note. */
static void a_tick_without_a_note_is_caught_up_with(void **state) {
    struct rig *rig = *state;
    read_file(rig, "errand.yaml", NONE);
    rig_start(rig, "");
    struct backend *backend = rig->e->backend;
    struct tick tick = {.schedule = "s"};
    assert_ok(backend->ops->tick(backend, &tick, 1, rig_now_ms() - 3L * DAY));
    assert_true(tick.is_settled);
    assert_int_equal(visit(rig, DAILY), 1);
    assert_int_equal(visit(rig, DAILY), 1);
}

static void ticks_that_nobody_handles_leave_one_job(void **state) {
    struct rig *rig = *state;
    for (int day = 0; day < 4; day++) {
        assert_int_equal(visit(rig, "schedules: {q: {cron: '@daily'}}"), MIN(day, 1));
        rig_pass_time(rig, DAY);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, rig_teardown)

int main(int argc, char **argv) {
    enum { SKIPPED = 77 };
    mode_under_test = argc > 1 && strcmp(argv[1], "kafka") == 0 ? MODE_KAFKA : MODE_SQLITE;
    if (mode_under_test == MODE_KAFKA && !g_getenv("ERRAND_TEST_BROKERS"))
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        TEST(downtime_is_made_up_for_once),
        TEST(an_edited_rule_counts_from_the_edit),
        TEST(a_schedule_that_was_removed_owes_nothing_when_it_is_restored),
        TEST(a_worker_that_never_had_the_schedule_does_not_remove_it),
        TEST(a_schedule_from_a_flag_is_not_removed_by_the_file),
        TEST(a_tick_without_a_note_is_caught_up_with),
        TEST(ticks_that_nobody_handles_leave_one_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
