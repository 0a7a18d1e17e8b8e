/* A call that has failed can be made again, and one that is stuck holds up no close. */
#include "rig.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>

static void a_start_that_failed_for_want_of_descriptors_can_be_repeated(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    errand_status first = errand_start(rig->e), second = errand_start(rig->e);
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_true(first != ERRAND_OK && second != ERRAND_OK);

    assert_ok(errand_start(rig->e));
    submit(rig, "x");
    assert_eventually(rig_run_count(rig) == 1);
}

static void a_start_that_the_store_refused_can_be_repeated(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    rig_configure(rig, "handlers.work.queue=other\nhandlers.work.start=oldest");
    rig_open(rig, "work");
    for (int i = 0; i < 2; i++) {
        assert_int_equal(errand_start(rig->e), ERRAND_INVALID);
        assert_contains(errand_last_error(), "belongs to queue work");
    }
    assert_eventually(errand_control(rig->e, ERRAND_ACTION_FORGET,
                                     &(errand_filter){.handler = "work"}, NULL) == ERRAND_OK);
    assert_ok(errand_start(rig->e));
    submit(rig, "x", .queue = "other");
    assert_eventually(rig_run_count(rig) == 1);
}

static void registering_the_configured_handlers_can_be_repeated(void **state) {
    struct rig *rig = *state;
    g_autofree char *later = g_build_filename(rig->directory, "later", NULL);
    rig_configure(rig, "handlers.a.command=true");
    assert_ok(errand_config_set(rig->config, "handlers.b.command", later));
    rig_open(rig, "");
    assert_int_equal(errand_register_configured(rig->e, NULL), ERRAND_INVALID);
    assert_true(g_file_set_contents_full(later, "#!/bin/sh\n", -1, 0, 0700, NULL));
    assert_ok(errand_register_configured(rig->e, NULL));
    submit(rig, "x", .queue = "b");
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_counts(rig, "b").done, 1);
}

static void closing_stops_the_job_of_a_schedule_on_a_synchronous_executor(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.default.strategy=synchronous\nawait-termination=10ms\n"
                       "schedules.work.every=10ms\nschedules.work.payload=hold");
    rig_start(rig, "work");
    assert_eventually(rig_run_count(rig) > 0);
    assert_int_equal(errand_close(g_steal_pointer(&rig->e)), ERRAND_TIMED_OUT);
}

struct slow_log {
    atomic_bool is_read;
    atomic_int done, dropped;
};

static void listen_slowly(const errand_event *event, void *context) {
    struct slow_log *log = context;
    while (!log->is_read)
        g_usleep(1000);
    log->done += strcmp(event->name, "done") == 0;
    if (strcmp(event->name, "log") == 0)
        log->dropped += (int)g_ascii_strtoll(event->message, NULL, 10);
}

static void a_listener_that_is_stuck_holds_up_no_job_and_learns_what_it_missed(void **state) {
    enum { JOBS = 30000 };
    struct rig *rig = *state;
    static struct slow_log log;
    errand_config_listen(rig->config, ERRAND_LEVEL_DEBUG, listen_slowly, &log);
    rig_start(rig, "work");
    rig_submit_numbers(rig, JOBS, 0);
    assert_eventually(rig_counts(rig, "work").done == JOBS);
    log.is_read = true;
    assert_eventually(log.done + log.dropped == JOBS);
    assert_true(log.dropped > 0);
}

int test_repeating(void) {
    const struct CMUnitTest in_memory[] = {
        rig_test(a_start_that_failed_for_want_of_descriptors_can_be_repeated),
        rig_test(registering_the_configured_handlers_can_be_repeated),
        rig_test(closing_stops_the_job_of_a_schedule_on_a_synchronous_executor),
        rig_test(a_listener_that_is_stuck_holds_up_no_job_and_learns_what_it_missed),
    };
    const struct CMUnitTest durable[] = {rig_test(a_start_that_the_store_refused_can_be_repeated)};
    return mode_under_test == MODE_MEMORY ? cmocka_run_group_tests(in_memory, NULL, NULL)
                                          : cmocka_run_group_tests(durable, NULL, NULL);
}
