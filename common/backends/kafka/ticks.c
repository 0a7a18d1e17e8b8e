#include "backends/kafka/ticks.h"

#include "backends/kafka/submit.h"
#include "backends/kafka/tick_jobs.h"
#include "backends/kafka/topics.h"
#include "job/clock.h"

#include <inttypes.h>
#include <string.h>

#define CLAIM "claim/"
#define TICK "tick/"
#define NOTE "note/"
#define RECENT "recent/"

enum { CLAIM_LASTS_MS = 15000 };

static char *stored_text(struct registry *registry, const char *kind, const char *schedule) {
    g_autofree char *key = g_strconcat(kind, schedule, NULL);
    return registry_get(registry, key);
}

static int64_t last_tick(struct registry *registry, const char *schedule) {
    g_autofree char *key = g_strconcat(TICK, schedule, NULL);
    return registry_get_number(registry, key);
}

/* "LAST-TICK TIME CLAIMANT" */
struct tick_claim {
    int64_t last_ms, made_ms;
    const char *claimant;
};

static struct tick_claim read_claim(const char *value) {
    char *rest;
    struct tick_claim claim = {.last_ms = g_ascii_strtoll(value, &rest, 10)};
    claim.made_ms = g_ascii_strtoll(rest, &rest, 10);
    claim.claimant = rest + (*rest == ' ');
    return claim;
}

static bool is_barred(struct registry *registry, const char *key, struct tick_claim claim) {
    g_autofree char *value = registry_get(registry, key);
    if (!value)
        return false;
    struct tick_claim standing = read_claim(value);
    return standing.last_ms == claim.last_ms && strcmp(standing.claimant, claim.claimant) != 0 &&
           (uint64_t)claim.made_ms - (uint64_t)standing.made_ms + CLAIM_LASTS_MS <
               2 * CLAIM_LASTS_MS;
}

/* Every reader sees the claims in the same order, and so agrees on the one that counts. */
bool ticks_judge(struct registry *registry, const char *key, const char *value) {
    if (!g_str_has_prefix(key, CLAIM))
        return true;
    struct tick_claim claim = read_claim(value);
    return claim.last_ms == last_tick(registry, key + strlen(CLAIM)) &&
           !is_barred(registry, key, claim);
}

static void add_if_changed(struct registry *registry, GPtrArray *pairs, const char *kind,
                           const char *schedule, const char *value) {
    g_autofree char *stored = stored_text(registry, kind, schedule);
    if (!value || g_strcmp0(stored, value) == 0)
        return;
    g_ptr_array_add(pairs, g_strconcat(kind, schedule, NULL));
    g_ptr_array_add(pairs, g_strdup(value));
}

/* The time goes last, since it lets another worker go on to the next tick. */
static errand_status store_tick(struct registry *registry, struct tick *due, const char *recent,
                                int64_t tick_ms) {
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *time = due->is_note_only ? NULL : g_strdup_printf("%" PRId64, tick_ms);
    add_if_changed(registry, pairs, NOTE, due->schedule, due->note);
    add_if_changed(registry, pairs, RECENT, due->schedule, recent);
    add_if_changed(registry, pairs, TICK, due->schedule, time);
    errand_status status = pairs->len > 0 ? registry_store(registry, pairs) : ERRAND_OK;
    if (!status)
        tick_settle(due, tick_ms);
    return status;
}

/* Competes for the right to make the tick that follows `last_ms`. It lapses after a while. */
static errand_status claim_tick(struct kafka *kafka, const char *schedule, int64_t last_ms,
                                bool *won) {
    struct registry *registry = kafka->registry;
    g_autofree char *key = g_strconcat(CLAIM, schedule, NULL);
    g_autofree char *mine =
        g_strdup_printf("%" PRId64 " %" PRId64 " %s", last_ms, clock_wall_ms(), kafka->claimant);
    if (!is_barred(registry, key, read_claim(mine))) {
        errand_status status = registry_store_one(registry, key, mine);
        if (status || (status = registry_refresh(registry)))
            return status;
    }
    g_autofree char *standing = registry_get(registry, key);
    *won = g_strcmp0(standing, mine) == 0 && last_tick(registry, schedule) == last_ms;
    return ERRAND_OK;
}

/* A worker that dies between the job and the tick leaves the tick to be made again. */
static errand_status make_tick(struct kafka *kafka, struct tick *due, int64_t tick_ms) {
    if (due->is_note_only)
        return store_tick(kafka->registry, due, NULL, due->last_ms);
    bool won = false;
    errand_status status = ERRAND_OK;
    if (last_tick(kafka->registry, due->schedule) == due->last_ms &&
        (status = claim_tick(kafka, due->schedule, due->last_ms, &won)))
        return status;
    if (!won) {
        int64_t stored_ms = last_tick(kafka->registry, due->schedule);
        if (stored_ms != due->last_ms)
            tick_settle(due, stored_ms);
        return ERRAND_OK;
    }
    g_autofree char *before = stored_text(kafka->registry, RECENT, due->schedule);
    g_autofree char *recent = NULL;
    errand_id id = {0};
    if (due->request && due->backoff_max_ms)
        status = tick_put_unless_waiting(kafka, due, before, &recent);
    else if (due->request)
        status = kafka_put(&kafka->backend, &(struct submission){due->request, 1, .ids = &id});
    return status ? status : store_tick(kafka->registry, due, recent, tick_ms);
}

/* A worker that started with no handler and no schedule has not created the registry. */
static errand_status ensure_registry(struct kafka *kafka, const struct tick *ticks, size_t count) {
    g_autofree char *topic = registry_topic_name(kafka->settings);
    for (size_t i = 0; i < count; i++)
        if (ticks[i].last_ms == 0 && !ticks[i].is_note_only)
            return topics_ensure(kafka->cluster,
                                 &(struct topic_need){topic, TOPIC_REGISTRY, 1, false}, 1);
    return ERRAND_OK;
}

errand_status kafka_tick(struct backend *backend, struct tick *ticks, size_t count,
                         int64_t tick_ms) {
    struct kafka *kafka = kafka_of(backend);
    errand_status status = ensure_registry(kafka, ticks, count);
    if (status || (status = registry_refresh(kafka->registry)))
        return status;
    g_autofree char *failure = NULL;
    for (struct tick *due = ticks; due < ticks + count; due++)
        if (make_tick(kafka, due, tick_ms) && !failure)
            failure = g_strdup_printf("%s: %s", due->schedule, errand_last_error());
    return failure ? errand_fail(ERRAND_UNAVAILABLE, "%s", failure) : ERRAND_OK;
}

errand_status kafka_list_ticks(struct backend *backend, tick_visitor *visit, void *context) {
    struct registry *registry = kafka_of(backend)->registry;
    errand_status status = registry_refresh(registry);
    g_autoptr(GPtrArray) entries = registry_get_all(registry, TICK);
    for (guint i = 0; !status && i < entries->len; i++) {
        const struct registry_entry *entry = entries->pdata[i];
        const char *schedule = entry->key + strlen(TICK);
        g_autofree char *note = stored_text(registry, NOTE, schedule);
        visit(schedule, g_ascii_strtoll(entry->value, NULL, 10), note, context);
    }
    return status;
}
