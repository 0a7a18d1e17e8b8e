#include "schedules/in_memory.h"

#include "text/suggest.h"

#include <string.h>

struct unfinished {
    GArray *ids;
    GStrvBuilder *waiting; /* the handlers that have one of those jobs, and are not running it */
};

static void note_job(const errand_job_info *job, void *context) {
    struct unfinished *unfinished = context;
    bool is_waiting = job->state == ERRAND_STATE_READY || job->state == ERRAND_STATE_DELAYED;
    if (is_waiting)
        g_strv_builder_add(unfinished->waiting, job->handler);
    else if (job->state != ERRAND_STATE_RUNNING)
        return;
    for (guint i = 0; i < unfinished->ids->len; i++)
        if (strcmp(g_array_index(unfinished->ids, errand_id, i).text, job->id) == 0)
            return;
    errand_id id = {0};
    g_strlcpy(id.text, job->id, sizeof id.text);
    g_array_append_val(unfinished->ids, id);
}

/* Also forgets the plan's jobs that have ended. */
static char **handlers_with_a_tick_waiting(struct backend *backend, struct plan *plan) {
    g_autoptr(GArray) before = plan->unfinished;
    g_autoptr(GStrvBuilder) waiting = g_strv_builder_new();
    plan->unfinished = g_array_new(false, false, sizeof(errand_id));
    errand_filter filter = {.ids = (errand_id *)before->data, .id_count = before->len};
    if (before->len > 0)
        backend->ops->find(backend, &filter, note_job,
                           &(struct unfinished){plan->unfinished, waiting}, &(errand_page){0});
    return g_strv_builder_end(waiting);
}

errand_status tick_in_memory(struct backend *backend, struct submitter submitter, struct plan *plan,
                             struct tick *tick, int64_t tick_ms) {
    if (tick->request) {
        g_auto(GStrv) skipped =
            tick->backoff_max_ms ? handlers_with_a_tick_waiting(backend, plan) : NULL;
        errand_id id = {0};
        struct submission submission = {
            tick->request, 1, .ids = &id, .backoff_max_ms = tick->backoff_max_ms,
            .skipped_handlers = skipped && *skipped ? (const char *const *)skipped : NULL};
        if (submitter.submit(submitter.context, &submission))
            return errand_fail(ERRAND_UNAVAILABLE, "%s: %s", plan->name, errand_last_error());
        if (tick->backoff_max_ms)
            g_array_append_val(plan->unfinished, id);
    }
    tick_settle(tick, tick_ms);
    return ERRAND_OK;
}

static void add_queue(const errand_handler_info *handler, void *queues) {
    g_strv_builder_add(queues, handler->queue);
}

errand_status check_queues_in_memory(struct backend *backend, const GPtrArray *schedules) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    errand_status status = backend->ops->stats(backend, add_queue, builder);
    g_auto(GStrv) queues = g_strv_builder_end(builder);
    for (guint i = 0; !status && i < schedules->len; i++) {
        const struct schedule_settings *schedule = schedules->pdata[i];
        if (g_strv_contains((const char *const *)queues, schedule->queue))
            continue;
        g_autofree char *hint = suggest_hint(schedule->queue, (const char *const *)queues);
        status = errand_fail(ERRAND_INVALID,
                             "schedules.%s: no handler of this process has the queue \"%s\"%s, and "
                             "memory mode has no other",
                             schedule->name, schedule->queue, hint);
    }
    return status;
}
