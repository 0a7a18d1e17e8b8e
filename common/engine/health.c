#include "engine/health.h"

#include "job/error.h"
#include "text/format.h"

#include <string.h>

enum {
    FIRST_PAUSE_MS = 250, /* between probes; it doubles */
    LONGEST_PAUSE_MS = 4000,
    LONG_MIN_MS = 10000,     /* no job is unusually long before this, */
    LONG_UNKNOWN_MS = 30000, /* or before this while nothing is known of its handler's, */
    LONG_FACTOR = 10,        /* or before it has taken this many times the usual */
};

struct notice {
    errand_event event;
    errand_id id;
    char message[];
};

GPtrArray *notices_create(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

static struct notice *add_notice(GPtrArray *notices, errand_level level, const char *name,
                                 const struct station *station, const char *message) {
    size_t size = strlen(message) + 1;
    struct notice *notice = g_malloc(sizeof *notice + size);
    *notice =
        (struct notice){.event = {level, name, station->handler->name, .message = notice->message}};
    memcpy(notice->message, message, size);
    g_ptr_array_add(notices, notice);
    return notice;
}

void notices_tell(const struct settings *settings, const GPtrArray *notices) {
    for (guint i = 0; i < notices->len && settings->listener; i++) {
        const struct notice *notice = notices->pdata[i];
        if (notice->event.level >= settings->listener_level)
            settings->listener(&notice->event, settings->listener_context);
    }
}

static void note_change(struct station *station) {
    station->health_version++;
    engine_wake(station->pool->engine);
}

void health_end_outage(struct station *station) {
    if (!station->outage.cause)
        return;
    g_free(station->outage.cause);
    station->outage = (struct outage){0};
    note_change(station);
}

void health_note_reached(struct running_call *call) {
    if (call->is_probe)
        health_end_outage(call->station);
    call->is_probe = false;
}

static void note_unreached(const struct running_call *call, int64_t now_ms) {
    struct outage *outage = &call->station->outage;
    if (outage->cause && !call->is_probe)
        return; /* it began before the outage was known */
    if (!outage->cause)
        outage->since_ms = now_ms;
    outage->pause_ms = CLAMP(2 * outage->pause_ms, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    outage->probe_at_ms = now_ms + outage->pause_ms;
    const char *cause = call->call.unreached;
    if (g_strcmp0(outage->cause, cause) == 0)
        return;
    g_free(outage->cause);
    outage->cause = error_shorten(cause, strlen(cause), ERRAND_ERROR_MAX);
    note_change(call->station);
}

void health_note_end(struct running_call *call, int64_t run_ns, int64_t now_ms) {
    struct station *station = call->station;
    if (station->long_call == call) {
        station->long_call = NULL;
        note_change(station);
    }
    if (call->is_probe)
        station->outage.is_probing = false;
    /* A call that was cancelled or shut down before it got there says nothing of the handler. */
    enum stop_reason stop = call->jobs[0]->attempt.stop;
    if (call->call.unreached && call->code == station->code && stop <= STOP_TIMEOUT)
        note_unreached(call, now_ms);
    else if (call->is_probe && call->jobs[0]->attempt.concluded &&
             call->jobs[0]->attempt.outcome == ERRAND_DONE)
        health_end_outage(station);
    if (call->call.unreached || stop != STOP_NONE)
        return;
    /* It rises at once and falls slowly, so that it stays near the longer calls. */
    station->usual_ns = MAX(run_ns + 1, station->usual_ns - station->usual_ns / 64);
}

void health_note_age(struct running_call *call, int64_t now_ms, GPtrArray *notices) {
    struct station *station = call->station;
    int64_t age_ms = now_ms - call->began_ms, usual_ms = station->usual_ns / 1000000;
    int64_t long_ms =
        station->usual_ns ? MAX(LONG_FACTOR * usual_ms, LONG_MIN_MS) : LONG_UNKNOWN_MS;
    if (age_ms < long_ms)
        return;
    if (!station->long_call) {
        station->long_call = call;
        note_change(station);
    }
    if (age_ms < 2 * call->logged_age_ms)
        return;
    call->logged_age_ms = age_ms;
    g_autofree char *age = format_duration(age_ms - age_ms % 1000);
    g_autofree char *usual = format_duration(MAX(usual_ms, 1));
    g_autofree char *message = g_strdup_printf(
        "still %s after %s%s%s%s",
        call->is_booting ? "waiting for its process to start" : "running", age,
        station->usual_ns ? ", where others took up to " : "", station->usual_ns ? usual : "",
        call->settings->timeout_ms ? "" : "; the handler has no timeout");
    struct notice *notice = add_notice(notices, ERRAND_LEVEL_WARNING, "long", station, message);
    notice->id = call->jobs[0]->submitted.id;
    notice->event.id = notice->id.text;
    notice->event.attempt = errand_job_attempt(call->jobs[0]);
}

static void publish(struct station *station, int64_t now_ms, GPtrArray *notices) {
    struct health *health = &station->published;
    const char *cause = station->outage.cause;
    if (cause && !health->down) {
        g_autofree char *message =
            g_strconcat("its jobs wait, and spend no attempt: ", cause, NULL);
        add_notice(notices, ERRAND_LEVEL_ERROR, "down", station, message);
    } else if (!cause && health->down) {
        add_notice(notices, ERRAND_LEVEL_INFO, "up", station, "its jobs run again");
    }
    g_free((char *)health->down);
    *health = (struct health){station->health_version, .down = g_strdup(cause)};
    if (!station->long_call)
        return;
    health->long_job = station->long_call->jobs[0]->submitted.id;
    health->long_job_started_ms =
        station->pool->engine->settings->now_ms() - (now_ms - station->long_call->began_ms);
}

int64_t health_review(struct station *station, int64_t now_ms, GPtrArray *notices) {
    if (station->published.version != station->health_version)
        publish(station, now_ms, notices);
    if (station->outage.probe_at_ms <= now_ms)
        station->outage.probe_at_ms = 0;
    return station->outage.probe_at_ms ? station->outage.probe_at_ms : INT64_MAX;
}
