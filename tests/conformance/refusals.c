/* Every mode: what is wrong, or beyond the mode, is refused at once and gets no id. */
#include "rig.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_refused(struct rig *rig, errand_request request, errand_status status,
                           const char *reason) {
    errand_request both[] = {{.queue = "work"}, request};
    errand_id ids[2];
    assert_int_equal(errand_submit_many(rig->e, both, 2, ids), status);
    assert_contains(errand_last_error(), reason);
    assert_false(ids[0].text[0] || ids[1].text[0]);
}

static void bad_requests_are_refused_with_their_neighbours(void **state) {
    struct rig *rig = *state;
    g_autofree char *huge = g_strnfill(ERRAND_PAYLOAD_MAX + 1, 'x');
    rig_open(rig, "work");
    assert_refused(rig, (errand_request){.queue = "a b\n"}, ERRAND_INVALID, "\"a b\\n\"");
    assert_refused(rig, (errand_request){.queue = NULL}, ERRAND_INVALID, "queue name is empty");
    assert_refused(rig, (errand_request){.queue = huge}, ERRAND_INVALID, "limit of 100");
    assert_refused(rig, (errand_request){"work", huge, .size = strlen(huge)}, ERRAND_TOO_LARGE,
                   "1000000 bytes");
    assert_refused(rig, (errand_request){"work", .key = huge}, ERRAND_TOO_LARGE, "1024 bytes");
    assert_refused(rig, (errand_request){"work", .key = ""}, ERRAND_INVALID, "key is empty");
    assert_refused(rig, (errand_request){"work", .delay_ms = INT64_MAX}, ERRAND_TOO_LARGE, "years");
    assert_refused(rig, (errand_request){"work", .delay_ms = 1, .at_ms = 1}, ERRAND_INVALID,
                   "both");
    assert_refused(rig, (errand_request){"work", .traceparent = "00-1"}, ERRAND_INVALID, "trace");
    assert_refused(rig, (errand_request){"work", .reserved[1] = rig}, ERRAND_INVALID, "newer");
    submit(rig, "good");
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "good");
}

static void options_beyond_the_mode_name_the_modes_that_have_them(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    errand_status expected = mode_under_test == MODE_SQLITE ? ERRAND_OK : ERRAND_UNSUPPORTED;
    errand_request options[] = {{"work", .priority = 1}, {"work", .unique = "u"}};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        assert_int_equal(errand_validate_request(rig->e, &options[i]), expected);
        if (expected)
            assert_contains(errand_last_error(), "needs sqlite mode");
    }
    errand_group *group = NULL;
    assert_int_equal(errand_group_open(rig->e, "next", &group), expected);
    errand_group_abandon(rig->e, group);
    assert_int_equal(
        errand_control(rig->e, ERRAND_ACTION_PAUSE, &(errand_filter){.queue = "work"}, NULL),
        expected);
    if (mode_under_test == MODE_KAFKA)
        assert_refused(rig, (errand_request){"work", .key = "k", .delay_ms = 1}, ERRAND_UNSUPPORTED,
                       "memory mode or sqlite mode");
}

static void a_filter_never_selects_more_than_it_says(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    errand_id id = submit(rig, "give up");
    assert_ok(errand_run_until_empty(rig->e));
    errand_filter none = {.ids = &id, .id_count = 0}, one = {.ids = &id, .id_count = 1};
    assert_int_equal(rig_list(rig, none).count, 0);
    if (mode_under_test != MODE_MEMORY)
        assert_int_equal(rig_control(rig, ERRAND_ACTION_DELETE, none), 0);
    if (mode_under_test == MODE_SQLITE)
        assert_int_equal(errand_control(rig->e, ERRAND_ACTION_PAUSE, &one, NULL), ERRAND_INVALID);
    assert_int_equal(rig_list(rig, one).count, 1);
}

static void a_handler_is_registered_once_and_before_the_start(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    assert_int_equal(errand_register(rig->e, "work", rig_handle, rig), ERRAND_INVALID);
    assert_int_equal(errand_register_configured(rig->e, "other"), ERRAND_INVALID);
    assert_ok(errand_start(rig->e));
    assert_int_equal(errand_register(rig->e, "late", rig_handle, rig), ERRAND_INVALID);
    assert_contains(errand_last_error(), "too late");
}

static void a_forked_child_gets_an_error_and_harms_nothing(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    pid_t child = fork();
    if (child == 0) {
        errand *again;
        bool refused =
            errand_submit(rig->e, &(errand_request){.queue = "work"}, NULL) == ERRAND_CLOSED &&
            errand_close(rig->e) == ERRAND_CLOSED;
        if (mode_under_test == MODE_SQLITE)
            refused = refused && errand_open(rig->config, &again) == ERRAND_CLOSED;
        _exit(refused ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    submit(rig, "parent");
    assert_ok(errand_run_until_empty(rig->e));
    assert_string_equal(rig_order(rig), "parent");
}

int test_refusals(void) {
    const struct CMUnitTest refusals[] = {
        rig_test(bad_requests_are_refused_with_their_neighbours),
        rig_test(options_beyond_the_mode_name_the_modes_that_have_them),
        rig_test(a_filter_never_selects_more_than_it_says),
        rig_test(a_handler_is_registered_once_and_before_the_start),
        rig_test(a_forked_child_gets_an_error_and_harms_nothing),
    };
    return cmocka_run_group_tests(refusals, NULL, NULL);
}
