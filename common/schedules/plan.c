#include "schedules/plan.h"

#include "schedules/cron.h"
#include "text/units.h"

#include <string.h>

/* A time less far ahead is from another machine's clock, which is a bit fast. */
#define STEPPED_BACK_MS MINUTE_MS
/* For this long, workers that have not been replaced yet may write their note over a removal. */
#define DEPLOY_LASTS_MS HOUR_MS

struct plan *plan_create(const char *name) {
    struct plan *plan = g_new0(struct plan, 1);
    plan->name = g_strdup(name);
    plan->job_key = g_strconcat("schedule:", name, NULL);
    plan->unfinished = g_array_new(false, false, sizeof(errand_id));
    return plan;
}

void plan_destroy(struct plan *plan) {
    g_free(plan->name);
    g_free(plan->job_key);
    g_array_unref(plan->unfinished);
    g_free(plan);
}

static void set_rule(struct plan *plan, uint32_t rule, int64_t since_ms) {
    plan->note.rule = rule;
    plan->note.since_ms = since_ms;
    note_write(&plan->note, plan->note_text);
}

static int64_t counted_from_ms(const struct plan *plan) {
    return MAX(plan->last_ms, plan->note.since_ms);
}

static void set_last(struct plan *plan, int64_t last_ms) {
    plan->last_ms = last_ms;
    plan->next_ms = last_ms ? schedule_next_ms(plan->settings, counted_from_ms(plan)) : 0;
}

void plan_carry(struct plan *plan, const struct schedule_settings *settings,
                const uint32_t identity[2], bool can_be_unique, int64_t now_ms) {
    plan->settings = settings;
    plan->request =
        (errand_request){settings->queue, settings->payload, .size = strlen(settings->payload)};
    if (!settings->overlap)
        *(can_be_unique ? &plan->request.unique : &plan->request.key) = plan->job_key;

    for (size_t i = 0; i < G_N_ELEMENTS(plan->note.identity); i++)
        plan->note.identity[i] = settings->is_from_file ? identity[i] : 0;
    uint32_t rule = schedule_rule(settings);
    if (rule != plan->note.rule)
        plan->changed_ms = now_ms;
    set_rule(plan, rule, rule == plan->note.rule ? plan->note.since_ms : now_ms);
    set_last(plan, plan->last_ms);
}

void plan_drop(struct plan *plan, int64_t now_ms) {
    plan->settings = NULL;
    plan->changed_ms = now_ms;
    plan->is_past_known = true;
    set_rule(plan, RULE_REMOVED, 0);
}

bool plan_is_live(const struct plan *plan, int64_t now_ms) {
    return plan->settings || now_ms - plan->changed_ms < DEPLOY_LASTS_MS;
}

void plan_learn(struct plan *plan, int64_t last_ms, const char *note, int64_t now_ms) {
    /* Without a note there is no sign of an edit, and a missed tick is better made than lost. */
    struct note stored = {.rule = plan->note.rule};
    bool has_note = note_read(note, &stored);
    bool is_same_rule = stored.rule == plan->note.rule;
    if (!plan->settings) {
        plan->must_store_note =
            last_ms && (!has_note || !is_same_rule) && plan_is_live(plan, now_ms);
        return;
    }
    if (!plan->is_past_known && is_same_rule)
        set_rule(plan, stored.rule, stored.since_ms);
    plan->must_store_note =
        plan->is_past_known ? !has_note || !is_same_rule : g_strcmp0(note, plan->note_text) != 0;
    if (!plan->is_past_known)
        set_last(plan, last_ms);
    plan->is_past_known = true;
}

/* The shorter of the two gaps that follow the next tick, as one of them may span a night. */
static int64_t usual_gap_ms(const struct schedule_settings *settings, int64_t now_ms) {
    int64_t first_ms = schedule_next_ms(settings, now_ms);
    int64_t second_ms = schedule_next_ms(settings, first_ms);
    return MAX(MIN(second_ms - first_ms, schedule_next_ms(settings, second_ms) - second_ms), 1);
}

/* However many ticks were missed, there is one job and the schedule goes on from now. */
bool plan_next_write(struct plan *plan, int64_t now_ms, struct tick *tick) {
    if (!plan->is_past_known)
        return false;
    *tick = (struct tick){plan->name, plan->note_text, .last_ms = plan->last_ms};
    if (plan->settings && plan->note.since_ms > now_ms + STEPPED_BACK_MS) {
        set_rule(plan, plan->note.rule, now_ms);
        set_last(plan, plan->last_ms);
        plan->must_store_note = true;
    }
    if (plan->settings && (plan->last_ms == 0 || plan->last_ms > now_ms + STEPPED_BACK_MS))
        return true;
    if (plan->settings && now_ms >= plan->next_ms) {
        tick->request = &plan->request;
        tick->backoff_max_ms = plan->request.key ? usual_gap_ms(plan->settings, now_ms) : 0;
        return true;
    }
    tick->is_note_only = true;
    return plan->must_store_note;
}

void plan_settle(struct plan *plan, const struct tick *tick) {
    plan->is_held_up = !tick->is_settled && !tick->is_note_only;
    if (!tick->is_settled)
        return;
    plan->must_store_note = false;
    if (!tick->is_note_only)
        set_last(plan, tick->stored_ms);
}
