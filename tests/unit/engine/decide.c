/* The policy, as a table of cases. */
#include "engine/decide.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { NOW = 1000000 };

static const struct handler_settings handler = {
    .max_attempts = 5, .backoff_initial_ms = 1000, .backoff_max_ms = 60000};

static void assert_verdict(errand_job job, enum verdict_kind kind, int attempts) {
    struct verdict verdict = decide(&job, &handler, NOW, 0);
    assert_int_equal(verdict.kind, kind);
    assert_int_equal(verdict.attempts, attempts);
}

static void outcomes_become_verdicts(void **state) {
    (void)state;
    assert_verdict((errand_job){.attempt.ran = true}, VERDICT_DONE, 1);
    assert_verdict((errand_job){.attempt.ran = true, .attempt.outcome = ERRAND_RETRY},
                   VERDICT_RETRY, 1);
    assert_verdict((errand_job){.attempt.ran = true, .attempt.outcome = ERRAND_GIVE_UP},
                   VERDICT_DEAD, 1);
    assert_verdict(
        (errand_job){.attempt.ran = true, .attempt.outcome = ERRAND_RETRY, .attempts_spent = 4},
        VERDICT_DEAD, 5);
    assert_verdict((errand_job){.attempt.ran = true,
                                .attempt.outcome = ERRAND_RETRY,
                                .attempts_spent = 4,
                                .attempt.postponed = true},
                   VERDICT_RETRY, 4);
    assert_verdict((errand_job){.attempts_spent = 2}, VERDICT_RELEASE, 2);
    assert_verdict((errand_job){.crashes = CRASHES_MAX}, VERDICT_DEAD, 1);
}

static void a_stop_overrules_every_outcome_but_success(void **state) {
    (void)state;
    for (enum stop_reason stop = STOP_TIMEOUT; stop <= STOP_RELEASE; stop++)
        assert_verdict((errand_job){.attempt.ran = true, .attempt.stop = stop}, VERDICT_DONE, 1);
    for (errand_outcome outcome = ERRAND_RETRY; outcome <= ERRAND_GIVE_UP; outcome++) {
        assert_verdict((errand_job){.attempt.ran = true,
                                    .attempt.outcome = outcome,
                                    .attempt.stop = STOP_TIMEOUT},
                       VERDICT_RETRY, 1);
        assert_verdict((errand_job){.attempt.ran = true,
                                    .attempt.outcome = outcome,
                                    .attempt.stop = STOP_CANCEL},
                       VERDICT_CANCELLED, 1);
        assert_verdict((errand_job){.attempt.ran = true,
                                    .attempt.outcome = outcome,
                                    .attempt.stop = STOP_RELEASE},
                       VERDICT_RELEASE, 0);
    }
}

static int64_t wait_ms(int attempts, double random, int64_t at_least_ms) {
    struct handler_settings endless = handler;
    endless.max_attempts = INT32_MAX;
    errand_job job = {.attempt.ran = true,
                      .attempt.outcome = ERRAND_RETRY,
                      .attempts_spent = attempts,
                      .attempt.postponed_ms = at_least_ms};
    return decide(&job, &endless, NOW, random).due_ms - NOW - 1;
}

static void the_wait_doubles_up_to_its_maximum_with_jitter_throughout(void **state) {
    (void)state;
    assert_int_equal(wait_ms(0, 0, 0), 1000);
    assert_int_equal(wait_ms(0, 0.5, 0), 1125);
    assert_int_equal(wait_ms(3, 0, 0), 8000);
    assert_int_equal(wait_ms(1000000, 0, 0), 48000);
    assert_in_range(wait_ms(1000000, 0.9999, 0), 59990, 60000);
    assert_int_equal(wait_ms(0, 0, 90000), 90000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outcomes_become_verdicts),
        cmocka_unit_test(a_stop_overrules_every_outcome_but_success),
        cmocka_unit_test(the_wait_doubles_up_to_its_maximum_with_jitter_throughout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
