#include "engine/schedules.h"

#include "engine/cron.h"
#include "job/alarm.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"

#include <string.h>

enum {
    RECHECK_MS = 1000,       /* the wall clock may step while we sleep */
    STEPPED_BACK_MS = 60000, /* a last tick less far ahead is another machine's clock, a bit fast */
};

struct plan {
    const struct schedule_settings *settings;
    int64_t last_ms; /* as the store last told it; 0 until it has */
    int64_t next_ms;
    bool failing;
};

struct schedules {
    struct backend *backend;
    struct plan *plans;
    size_t count;
    pthread_t thread;
    struct alarm alarm;
    atomic_bool stopping;
};

/* However many ticks were missed, there is one job and the schedule goes on from now. */
static void advance(struct backend *backend, struct plan *plan, int64_t now_ms) {
    const struct schedule_settings *schedule = plan->settings;
    bool starts_over = plan->last_ms == 0 || plan->last_ms > now_ms + STEPPED_BACK_MS;
    if (!starts_over && now_ms < plan->next_ms)
        return;

    errand_request request = {
        .queue = schedule->queue, .payload = schedule->payload, .size = strlen(schedule->payload)};
    errand_status status = backend->ops->tick(backend, schedule->name, &plan->last_ms, now_ms,
                                              starts_over ? NULL : &request);
    bool failed = status != ERRAND_OK && status != ERRAND_REJECTED;
    if (failed && !plan->failing)
        report(backend->settings, ERRAND_LEVEL_ERROR, "schedule", "%s: %s", schedule->name,
               errand_last_error());
    plan->failing = failed;
    plan->next_ms = status ? 0 : schedule_next_ms(schedule, plan->last_ms);
}

static void *run(void *argument) {
    struct schedules *schedules = argument;
    int64_t (*now_ms)(void) = schedules->backend->settings->now_ms;
    while (!schedules->stopping) {
        int64_t sleep_ms = RECHECK_MS;
        for (struct plan *plan = schedules->plans; plan < schedules->plans + schedules->count;
             plan++) {
            advance(schedules->backend, plan, now_ms());
            if (plan->next_ms > 0)
                sleep_ms = MIN(sleep_ms, plan->next_ms - now_ms());
        }
        alarm_sleep(&schedules->alarm, clock_steady_ms() + sleep_ms);
    }
    return NULL;
}

static void schedules_destroy(struct schedules *schedules) {
    alarm_finish(&schedules->alarm);
    g_free(schedules->plans);
    g_free(schedules);
}

errand_status schedules_start(struct backend *backend, struct schedules **out) {
    const GPtrArray *configured = backend->settings->schedules;
    if (configured->len == 0)
        return ERRAND_OK;
    struct schedules *schedules = g_new0(struct schedules, 1);
    schedules->backend = backend;
    schedules->count = configured->len;
    schedules->plans = g_new0(struct plan, configured->len);
    for (guint i = 0; i < configured->len; i++)
        schedules->plans[i].settings = configured->pdata[i];
    alarm_init(&schedules->alarm);

    errand_status status = thread_create(&schedules->thread, "errand-schedule", run, schedules);
    if (status)
        schedules_destroy(schedules);
    else
        *out = schedules;
    return status;
}

void schedules_stop(struct schedules *schedules) {
    if (!schedules)
        return;
    schedules->stopping = true;
    alarm_ring(&schedules->alarm);
    pthread_join(schedules->thread, NULL);
    schedules_destroy(schedules);
}
