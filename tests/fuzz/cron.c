/* The first byte picks a zone and a time, and the rest is the expression. */
#include "schedules/cron.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const zones[] = {NULL, "America/New_York", "Australia/Lord_Howe",
                                        "Pacific/Apia"};
    if (size == 0)
        return 0;
    g_autofree char *expression = g_strndup((const char *)data + 1, size - 1);
    struct schedule_settings schedule = {0};
    if (cron_create(expression, zones[data[0] % G_N_ELEMENTS(zones)], &schedule.cron))
        return 0;

    int64_t after_ms = INT64_C(1300000000000) + data[0] * INT64_C(2345678901);
    int64_t next_ms = schedule_next_ms(&schedule, after_ms);
    REQUIRE(next_ms > after_ms && next_ms % 1000 == 0);
    REQUIRE(schedule_next_ms(&schedule, next_ms - 1) == next_ms);
    REQUIRE(schedule_next_ms(&schedule, after_ms + (next_ms - after_ms) / 2) == next_ms);
    REQUIRE(schedule_next_ms(&schedule, next_ms) > next_ms);
    cron_destroy(schedule.cron);
    return 0;
}
