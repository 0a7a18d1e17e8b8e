#include "job/listing.h"

#include "text/format.h"

#include <inttypes.h>
#include <string.h>

errand_status cursor_parse(const char *after, int64_t *numbers, size_t count) {
    if (!after || !*after)
        return ERRAND_OK;
    g_auto(GStrv) parts = g_strsplit(after, "_", (int)count);
    bool valid = g_strv_length(parts) == count;
    for (size_t i = 0; valid && i < count; i++)
        valid = g_ascii_string_to_signed(parts[i], 10, -INT64_MAX, INT64_MAX, &numbers[i], NULL);
    return valid ? ERRAND_OK : errand_fail(ERRAND_INVALID, "`after` is not from an earlier page");
}

void cursor_format(errand_page *page, const int64_t *numbers, size_t count) {
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        used += g_snprintf(page->next + used, sizeof page->next - used, "%s%" PRId64, i ? "_" : "",
                           numbers[i]);
}

bool filter_selects_handler(const errand_filter *filter, const char *handler, const char *queue) {
    return (!filter->handler || g_strcmp0(filter->handler, handler) == 0) &&
           (!filter->queue || strcmp(filter->queue, queue) == 0);
}

bool filter_selects_job(const errand_filter *filter, const errand_job_info *job) {
    return (!filter->state || job->state == filter->state) && job->created_ms >= filter->since_ms &&
           (!filter->error || g_strcmp0(job->error, filter->error) == 0) &&
           (!filter->contains ||
            memmem(job->payload, job->size, filter->contains, strlen(filter->contains)));
}

static char *waiting_for_time(int64_t due_ms, int attempts) {
    g_autofree char *time = format_time(due_ms);
    return attempts > 0 ? g_strdup_printf("attempt %d is delayed until %s", attempts + 1, time)
                        : g_strdup_printf("delayed until %s", time);
}

/* `handler` is NULL if this process does not know its settings. */
static char *waiting_for_room(const struct handler_settings *handler, bool keyed) {
    GString *text = g_string_new("waiting for its turn on a free thread");
    if (keyed)
        g_string_append(text, ", or behind earlier jobs of its key");
    if (handler && handler->rate.count) {
        g_autofree char *period = format_duration(handler->rate.per_ms);
        g_string_append_printf(text, ", within the rate of %" PRId64 " per %s", handler->rate.count,
                               period);
    }
    if (handler && handler->uses)
        g_string_append_printf(text, ", and for one of the %d places of resource %s",
                               handler->uses->limit, handler->uses->name);
    return g_string_free(text, false);
}

char *explain_wait(const struct settings *settings, const errand_job_info *job,
                   const struct obstacles *obstacles) {
    if (job->state != ERRAND_STATE_READY && job->state != ERRAND_STATE_DELAYED)
        return NULL;
    if (!job->handler)
        return g_strdup_printf("no worker has ever handled queue %s", job->queue);
    if (job->state == ERRAND_STATE_DELAYED)
        return waiting_for_time(obstacles->until_ms, job->attempts);
    if (obstacles->paused)
        return g_strdup_printf("handler %s is paused", job->handler);
    if (obstacles->no_worker)
        return g_strdup_printf("no worker is running handler %s", job->handler);
    if (obstacles->down)
        return g_strdup_printf("handler %s is down: %s", job->handler, obstacles->down);
    if (*obstacles->blocker.text)
        return g_strdup_printf("behind job %s of its key", obstacles->blocker.text);
    if (obstacles->suspect)
        return g_strdup("waiting for its trial, since workers have died while they held it");
    return waiting_for_room(settings_handler(settings, job->handler), obstacles->may_be_blocked);
}
