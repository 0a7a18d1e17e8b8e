#include "handlers/child/chatter.h"

#include "job/clock.h"
#include "job/error.h"
#include "job/report.h"

enum { LINES_MAX = 50000, PERIOD_S = 10 };

static void start_over(struct timer *timer) {
    struct chatter *chatter = OWNER(timer, struct chatter, timer);
    if (chatter->lines > LINES_MAX)
        report_handler(
            chatter->setup->settings, ERRAND_LEVEL_WARNING, "log", chatter->setup->handler->name,
            "%" G_GUINT64_FORMAT " lines were not logged, since a child printed over %d in %d s",
            chatter->lines - LINES_MAX, LINES_MAX, PERIOD_S);
    chatter->lines = 0;
}

void chatter_init(struct chatter *chatter, const struct runner_setup *setup) {
    *chatter = (struct chatter){setup, .timer.on_time = start_over};
}

void chatter_finish(struct chatter *chatter) {
    loop_clear_timer(&chatter->timer);
    start_over(&chatter->timer);
}

void chatter_log(struct chatter *chatter, const errand_job *job, const char *stream,
                 const char *line, size_t size) {
    const struct runner_setup *setup = chatter->setup;
    if (++chatter->lines == 1)
        loop_set_timer(setup->loop, &chatter->timer, clock_steady_ms() + PERIOD_S * 1000L);
    if (chatter->lines > LINES_MAX)
        return;
    g_autofree char *text = error_shorten(line, size, ERRAND_ERROR_MAX);
    if (job)
        report_job(setup->settings, ERRAND_LEVEL_INFO, stream, job, "%s", text);
    else
        report_handler(setup->settings, ERRAND_LEVEL_INFO, stream, setup->handler->name, "%s",
                       text);
}
