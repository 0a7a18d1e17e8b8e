#include "schedules/schedules.h"

#include "job/alarm.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"
#include "schedules/cron.h"

#include <string.h>

enum {
    RECHECK_MS = 1000,       /* the wall clock may step while we sleep */
    STEPPED_BACK_MS = 60000, /* a last tick less far ahead is another machine's clock, a bit fast */
};

struct plan {
    const struct schedule_settings *settings;
    errand_request request;
    int64_t last_ms; /* as the store last told it; 0 until it has */
    int64_t next_ms;
};

struct schedules {
    struct backend *backend;
    schedule_submit *submit;
    void *context;
    struct plan *plans;
    size_t count;
    char *failure; /* the one last reported, until a round succeeds */
    pthread_t thread;
    bool is_running;
    struct alarm alarm;
    atomic_bool stopping;
};

static void note_outcome(struct schedules *schedules, errand_status status) {
    if (status && g_strcmp0(schedules->failure, errand_last_error()) == 0)
        return;
    g_free(schedules->failure);
    schedules->failure = status ? g_strdup(errand_last_error()) : NULL;
    if (status)
        report(schedules->backend->settings, ERRAND_LEVEL_ERROR, "schedule", "%s",
               schedules->failure);
}

static errand_status tick_in_memory(struct schedules *schedules, struct tick *ticks, size_t count,
                                    int64_t tick_ms) {
    errand_status status = ERRAND_OK;
    for (struct tick *due = ticks; due < ticks + count; due++) {
        if (due->request && schedules->submit(schedules->context, due->request, &(errand_id){0}))
            status = errand_fail(ERRAND_UNAVAILABLE, "%s: %s", due->schedule, errand_last_error());
        else
            tick_settle(due, tick_ms);
    }
    return status;
}

/* However many ticks were missed, there is one job and the schedule goes on from now. */
static void advance(struct schedules *schedules, int64_t now_ms) {
    g_autofree struct tick *ticks = g_new(struct tick, schedules->count);
    g_autofree struct plan **due = g_new(struct plan *, schedules->count);
    size_t count = 0;
    for (struct plan *plan = schedules->plans; plan < schedules->plans + schedules->count; plan++) {
        bool starts_over = plan->last_ms == 0 || plan->last_ms > now_ms + STEPPED_BACK_MS;
        if (!starts_over && now_ms < plan->next_ms)
            continue;
        due[count] = plan;
        ticks[count++] = (struct tick){plan->settings->name, starts_over ? NULL : &plan->request,
                                       .last_ms = plan->last_ms};
    }
    if (count == 0)
        return;

    struct backend *backend = schedules->backend;
    note_outcome(schedules, backend->kind->features & FEATURE_BACKLOG
                                ? backend->ops->tick(backend, ticks, count, now_ms)
                                : tick_in_memory(schedules, ticks, count, now_ms));
    for (size_t i = 0; i < count; i++) {
        if (ticks[i].is_settled)
            due[i]->last_ms = ticks[i].stored_ms;
        due[i]->next_ms =
            ticks[i].is_settled ? schedule_next_ms(due[i]->settings, due[i]->last_ms) : 0;
    }
}

static void *run(void *argument) {
    struct schedules *schedules = argument;
    int64_t (*now_ms)(void) = schedules->backend->settings->now_ms;
    while (!schedules->stopping) {
        advance(schedules, now_ms());
        int64_t next_ms = INT64_MAX;
        for (size_t i = 0; i < schedules->count; i++)
            if (schedules->plans[i].next_ms > 0)
                next_ms = MIN(next_ms, schedules->plans[i].next_ms);
        alarm_sleep(&schedules->alarm, clock_steady_ms() + MIN(next_ms - now_ms(), RECHECK_MS));
    }
    return NULL;
}

static struct plan plan_for(const struct schedule_settings *schedule) {
    return (struct plan){schedule, .request = {schedule->queue, schedule->payload,
                                               .size = strlen(schedule->payload)}};
}

errand_status schedules_resume(struct schedules *schedules, const GPtrArray *list) {
    g_free(schedules->plans);
    schedules->count = list->len;
    schedules->plans = g_new0(struct plan, list->len);
    for (guint i = 0; i < list->len; i++)
        schedules->plans[i] = plan_for(list->pdata[i]);
    if (list->len == 0)
        return ERRAND_OK;
    schedules->stopping = false;
    errand_status status = thread_create(&schedules->thread, "errand-schedule", run, schedules);
    schedules->is_running = status == ERRAND_OK;
    return status;
}

void schedules_suspend(struct schedules *schedules) {
    if (!schedules->is_running)
        return;
    schedules->stopping = true;
    alarm_ring(&schedules->alarm);
    pthread_join(schedules->thread, NULL);
    schedules->is_running = false;
}

errand_status schedules_start(struct backend *backend, const GPtrArray *list,
                              schedule_submit *submit, void *context, struct schedules **out) {
    struct schedules *schedules = g_new(struct schedules, 1);
    *schedules = (struct schedules){.backend = backend, .submit = submit, .context = context};
    alarm_init(&schedules->alarm);
    errand_status status = schedules_resume(schedules, list);
    if (status)
        schedules_stop(schedules);
    else
        *out = schedules;
    return status;
}

void schedules_stop(struct schedules *schedules) {
    if (!schedules)
        return;
    schedules_suspend(schedules);
    alarm_finish(&schedules->alarm);
    g_free(schedules->failure);
    g_free(schedules->plans);
    g_free(schedules);
}
