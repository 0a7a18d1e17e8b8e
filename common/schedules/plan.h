/* What one worker knows of one schedule, and what it should write next. It does no I/O.
 *
 * A worker always ticks by its own rule. The store's last tick keeps workers from making the same
 * tick twice, and the store's note says how far back a worker that starts may look for a missed
 * one. Workers that disagree, as in a rolling deploy, each keep writing their own note, so the one
 * that stays has the last word. */
#pragma once

#include "job/settings.h"
#include "job/tick.h"
#include "schedules/note.h"

struct plan {
    char *name;
    const struct schedule_settings *settings; /* NULL once the config no longer has it */
    errand_request request;
    char *job_key; /* the key or unique key that keeps its jobs apart */

    struct note note;
    char note_text[NOTE_SIZE];
    bool is_past_known; /* the store has been asked what rule was in force before this one */
    bool must_store_note;
    int64_t changed_ms; /* when the config gave it this rule, or dropped it */

    int64_t last_ms; /* as the store last told it; 0 if it has no tick there */
    int64_t next_ms;
    bool is_held_up;    /* its last write did not go through, so the next waits a moment */
    GArray *unfinished; /* memory mode: the ids of its jobs that had not ended at its last tick */
};

struct plan *plan_create(const char *name);
void plan_destroy(struct plan *plan);

/* The config has the schedule, perhaps with a new rule. `identity` is that config's. */
void plan_carry(struct plan *plan, const struct schedule_settings *settings,
                const uint32_t identity[2], bool can_be_unique, int64_t now_ms);
/* The config no longer has it. */
void plan_drop(struct plan *plan, int64_t now_ms);

/* Whether it still has a use for the store: it is carried, or was dropped a short time ago. */
bool plan_is_live(const struct plan *plan, int64_t now_ms);

/* Takes in what the store holds: 0 and NULL if it has nothing. */
void plan_learn(struct plan *plan, int64_t last_ms, const char *note, int64_t now_ms);

/* False if there is nothing to write now. Otherwise pass the answered tick to plan_settle(). */
bool plan_next_write(struct plan *plan, int64_t now_ms, struct tick *tick);
void plan_settle(struct plan *plan, const struct tick *tick);
