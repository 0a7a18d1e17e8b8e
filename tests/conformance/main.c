/* One suite for every back end. Usage: conformance MODE [TEST-PATTERN] */
#include "rig.h"

#include "job/names.h"

#include <stdio.h>
#include <string.h>

enum { SKIPPED = 77 };

int main(int argc, char **argv) {
    while (argc > 1 && mode_under_test < MODE_KAFKA &&
           strcmp(argv[1], mode_name(mode_under_test)) != 0)
        mode_under_test++;
    if (mode_under_test == MODE_KAFKA && !g_getenv("ERRAND_TEST_BROKERS")) {
        puts("skipped: ERRAND_TEST_BROKERS names no broker");
        return SKIPPED;
    }
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);

    int failures = test_outcomes() + test_watching() + test_order() + test_limits() +
                   test_refusals() + test_sharing() + test_repeating();
    failures += mode_under_test == MODE_MEMORY ? test_memory_only() : test_durable();
    if (mode_under_test == MODE_SQLITE)
        failures += test_sqlite_jobs() + test_sqlite_file();
    return failures > 0;
}
