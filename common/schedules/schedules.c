#include "schedules/schedules.h"

#include "job/alarm.h"
#include "job/clock.h"
#include "job/report.h"
#include "job/thread.h"
#include "schedules/in_memory.h"

enum {
    RECHECK_MS = 1000, /* the wall clock may step while we sleep */
    REVIEW_EVERY_MS = 5000,
    YIELD_MAX_MS = 20,
};

struct schedules {
    struct backend *backend;
    struct submitter submitter;
    GPtrArray *plans; /* of all that it carries, or has seen removed */
    GHashTable *by_name;
    bool has_reviewed;
    int64_t review_ms; /* steady clock: when to read the store again */
    char *failure;     /* the one last reported, until a round succeeds */

    pthread_t thread;
    bool is_running;
    struct alarm alarm;
    atomic_bool stopping;
};

static bool has_store(const struct schedules *schedules) {
    return schedules->backend->kind->features & FEATURE_BACKLOG;
}

static int64_t now_of(const struct schedules *schedules) {
    return schedules->backend->settings->now_ms();
}

static struct plan *plan_named(struct schedules *schedules, const char *name) {
    struct plan *plan = g_hash_table_lookup(schedules->by_name, name);
    if (!plan) {
        plan = plan_create(name);
        g_ptr_array_add(schedules->plans, plan);
        g_hash_table_insert(schedules->by_name, plan->name, plan);
    }
    return plan;
}

static void report_outcome(struct schedules *schedules, errand_status status) {
    if (status && g_strcmp0(schedules->failure, errand_last_error()) == 0)
        return;
    g_free(schedules->failure);
    schedules->failure = status ? g_strdup(errand_last_error()) : NULL;
    if (status)
        report(schedules->backend->settings, ERRAND_LEVEL_ERROR, "schedule", "%s",
               schedules->failure);
}

/* A stored schedule that this worker lacks is most often another program's. It has been removed
 * only if it came from this same config, before this worker read that. */
static void learn(const char *name, int64_t last_ms, const char *text, void *context) {
    struct schedules *schedules = context;
    struct plan *plan = g_hash_table_lookup(schedules->by_name, name);
    struct note note;
    if (!plan && !schedules->has_reviewed && note_read(text, &note) &&
        note_has_identity(&note, schedules->backend->settings->identity)) {
        plan = plan_named(schedules, name);
        plan->note = note;
        plan_drop(plan, now_of(schedules));
    }
    if (plan)
        plan_learn(plan, last_ms, text, now_of(schedules));
}

static errand_status review(struct schedules *schedules) {
    struct backend *backend = schedules->backend;
    errand_status status =
        has_store(schedules) ? backend->ops->list_ticks(backend, learn, schedules) : ERRAND_OK;
    if (status)
        return status;
    for (guint i = 0; i < schedules->plans->len; i++) {
        struct plan *plan = schedules->plans->pdata[i];
        if (!plan->is_past_known)
            plan_learn(plan, 0, NULL, now_of(schedules));
    }
    schedules->has_reviewed = true;
    schedules->review_ms = clock_steady_ms() + REVIEW_EVERY_MS;
    return ERRAND_OK;
}

/* Returns how long to leave the store to the handlers. When ticks fall due faster than they can be
 * stored, making the next at once would only queue each behind its running twin, which is slow. */
static int64_t advance(struct schedules *schedules, int64_t now_ms) {
    g_autofree struct tick *ticks = g_new(struct tick, schedules->plans->len);
    g_autofree struct plan **due = g_new(struct plan *, schedules->plans->len);
    size_t count = 0;
    for (guint i = 0; i < schedules->plans->len; i++)
        if (plan_next_write(schedules->plans->pdata[i], now_ms, &ticks[count]))
            due[count++] = schedules->plans->pdata[i];
    if (count == 0)
        return 0;

    int64_t began_ms = clock_steady_ms();
    bool has_unique = false;
    struct backend *backend = schedules->backend;
    errand_status status =
        has_store(schedules) ? backend->ops->tick(backend, ticks, count, now_ms) : ERRAND_OK;
    for (size_t i = 0; i < count; i++) {
        if (!has_store(schedules) &&
            tick_in_memory(backend, schedules->submitter, due[i], &ticks[i], now_ms))
            status = ERRAND_UNAVAILABLE;
        plan_settle(due[i], &ticks[i]);
        has_unique |= ticks[i].request && ticks[i].request->unique;
    }
    report_outcome(schedules, status);
    return has_unique ? MIN((clock_steady_ms() - began_ms) / 2, YIELD_MAX_MS) : 0;
}

/* How long to sleep; or -1 if nothing is left to do. */
static int64_t rest_ms(const struct schedules *schedules) {
    int64_t now_ms = now_of(schedules), rest_ms = RECHECK_MS;
    bool is_needed = !schedules->has_reviewed;
    for (guint i = 0; i < schedules->plans->len; i++) {
        const struct plan *plan = schedules->plans->pdata[i];
        is_needed |= plan_is_live(plan, now_ms);
        if (plan->settings && plan->next_ms > 0 && !plan->is_held_up)
            rest_ms = CLAMP(plan->next_ms - now_ms, 0, rest_ms);
    }
    return is_needed ? rest_ms : -1;
}

/* Even a worker that stops at once makes one round, which records any edit. */
static void *run(void *argument) {
    struct schedules *schedules = argument;
    do {
        if (clock_steady_ms() >= schedules->review_ms) {
            errand_status status = review(schedules);
            if (status)
                report_outcome(schedules, status);
        }
        int64_t yield_ms = advance(schedules, now_of(schedules));
        int64_t sleep_ms = rest_ms(schedules);
        if (sleep_ms < 0)
            break;
        alarm_sleep(&schedules->alarm, clock_steady_ms() + MAX(sleep_ms, yield_ms));
    } while (!schedules->stopping);
    return NULL;
}

errand_status schedules_resume(struct schedules *schedules, const GPtrArray *list) {
    const struct backend *backend = schedules->backend;
    const uint32_t *identity = backend->settings->identity;
    int64_t now_ms = now_of(schedules);
    for (guint i = 0; i < schedules->plans->len; i++)
        ((struct plan *)schedules->plans->pdata[i])->settings = NULL;
    for (guint i = 0; i < list->len; i++) {
        const struct schedule_settings *schedule = list->pdata[i];
        plan_carry(plan_named(schedules, schedule->name), schedule, identity,
                   backend->kind->features & FEATURE_UNIQUE, now_ms);
    }
    for (guint i = 0; i < schedules->plans->len; i++) {
        struct plan *plan = schedules->plans->pdata[i];
        if (!plan->settings && plan->note.rule != RULE_REMOVED)
            plan_drop(plan, now_ms);
    }
    bool may_find_removed = has_store(schedules) && (identity[0] || identity[1]);
    if (schedules->plans->len == 0 && !may_find_removed)
        return ERRAND_OK;

    schedules->review_ms = 0;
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
    *schedules = (struct schedules){
        .backend = backend,
        .submitter = {submit, context},
        .plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_destroy),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
    };
    alarm_init(&schedules->alarm);
    errand_status status = has_store(schedules) ? ERRAND_OK : check_queues_in_memory(backend, list);
    if (status || (status = schedules_resume(schedules, list)))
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
    g_hash_table_unref(schedules->by_name);
    g_ptr_array_unref(schedules->plans);
    g_free(schedules->failure);
    g_free(schedules);
}
