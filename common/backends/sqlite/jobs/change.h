/* A write transaction, and what must be brought up to date before it commits. */
#pragma once

#include "backends/sqlite/format/schema.h"

/* What is to be added to a handler's rows in errand_counts. */
struct tally {
    int64_t handler;
    int64_t jobs[SPAN_STATES];
};

struct change {
    struct db *db;
    int64_t now_ms;
    int64_t until_ms; /* steady clock: after that, work that can wait is left for the next one */
    int edits;        /* of spans */
    GArray *tallies;  /* of struct tally */
    GArray *ended_groups; /* ids of those that may be due their follow-up; or NULL */
    enum { AWAITED_UNKNOWN, AWAITED_NONE, AWAITED_SOME } awaited; /* in errand_awaited */
    bool has_work, has_outcomes;                                  /* which bells to ring */
};

void change_begin(struct change *change, struct db *db, int64_t now_ms, int64_t give_up_ms);
/* Whether it has taken its time, or, on a disk that is nearly full, its room in the log. */
bool change_is_long(const struct change *change);
/* For one of many loops in a change: each does up to `most`, but only a little once it is long. */
bool change_has_done_enough(const struct change *change, int done, int most);
/* Brings the counts and the follow-ups up to date now, as the commit would. */
void change_flush(struct change *change);
errand_status change_commit(struct change *change);
