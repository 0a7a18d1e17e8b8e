/* Durations, rates, sizes and times. */
#include "fuzz.h"
#include "job/job.h"
#include "text/format.h"
#include "text/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    int64_t ms, count;
    if (!parse_duration(text, &ms)) {
        REQUIRE(ms >= 0 && ms <= DELAY_MAX_MS);
        g_autofree char *shown = format_duration(ms);
        int64_t again_ms;
        REQUIRE(!parse_duration(shown, &again_ms) && ABS(again_ms - ms) <= ms / 20);
    }
    if (!parse_rate(text, &count, &ms))
        REQUIRE(count > 0 && ms > 0);
    if (!parse_size(text, &count))
        REQUIRE(count >= 0);
    if (!parse_time(text, &ms))
        g_free(format_time(ms));
    return 0;
}
