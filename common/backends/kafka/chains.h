/* Key order within one partition. A chain is one key's unfinished jobs: it hands them out in order,
 * and none while the first waits for a retry. When memory is short, a chain that is not moving
 * sheds its later jobs and keeps only the span of offsets in which to find them again. */
#pragma once

#include "backends/kafka/job.h"

struct chain {
    uint64_t key; /* first, for the hash table */
    int64_t last; /* the offset of its latest record */

    struct job_list queued;   /* by offset */
    struct job_list returned; /* rejoin `queued` once none is out */
    size_t out;               /* claimed, or set aside as a suspect */
    size_t leaving;           /* have a final verdict that is not yet stored */
    bool overtaken;           /* a job has finished while an earlier one was leaving */
    bool solo;                /* the one job that is out is a suspect */
    bool listed;              /* among the runnable */

    /* The retry of its first job. */
    int64_t retry_offset, due_ms; /* due_ms is 0 if there is none */
    int attempts;
    GSequenceIter *waiting; /* until due_ms */

    /* While it is shed, none of its records from `missing_from` to `last` is in memory. */
    bool shed;
    bool following; /* the partition is being read again, and no missing record has been passed */
    int64_t missing_from;
    int64_t missing; /* how many, for statistics only */
    size_t kept;     /* queued jobs just after it was shed */

    size_t entry; /* scratch space for writing a checkpoint */
};

struct chains {
    GHashTable *by_key;
    GQueue runnable;    /* chains that may have a job to hand out */
    GSequence *waiting; /* by due time */
    size_t shed, following;
};

void chains_init(struct chains *chains);
void chains_finish(struct chains *chains);

struct chain *chains_find(const struct chains *chains, uint64_t key); /* or NULL */
struct chain *chains_get(struct chains *chains, uint64_t key);

/* Call after any change. Lists the chain as runnable, or frees it if nothing is left of it. */
void chains_review(struct chains *chains, struct chain *chain);

/* The next chain that may hand out its first queued job, or NULL. It stays first until it has
 * `depth` jobs out. */
struct chain *chains_next(struct chains *chains, size_t depth);
/* Moves on from that chain, which has a job out, until one comes back. */
void chains_pass_over(struct chains *chains);

/* Takes back a job that was out and must run again. */
void chain_take_back(struct chain *chain, errand_job *job);

/* Holds the chain until its `due_ms`. */
void chains_hold(struct chains *chains, struct chain *chain);
/* Frees the chains that are due. Returns when the next will be, or INT64_MAX. */
int64_t chains_wake(struct chains *chains, int64_t now_ms);

void chains_mark_shed(struct chains *chains, struct chain *chain, int64_t missing_from);
void chains_mark_whole(struct chains *chains, struct chain *chain);
void chains_follow(struct chains *chains, struct chain *chain, bool following);

/* If a shed chain is running out of jobs, has it and those in a like state follow, and returns the
 * offset to read from. Otherwise returns INT64_MAX. */
int64_t chains_plan_rereading(struct chains *chains);

static inline struct chain *chains_step(GHashTableIter *iterator) {
    void *chain;
    return g_hash_table_iter_next(iterator, &chain, NULL) ? chain : NULL;
}

/* The body must not add or free a chain. */
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared
#define FOR_EACH_CHAIN(name, owner)                                                                \
    GHashTableIter name##_iterator;                                                                \
    g_hash_table_iter_init(&name##_iterator, (owner)->by_key);                                     \
    for (struct chain * name; (name = chains_step(&name##_iterator));)
// NOLINTEND(bugprone-macro-parentheses)
