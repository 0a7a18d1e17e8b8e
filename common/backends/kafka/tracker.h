/* Which records of one partition are unfinished, and which job comes next. It knows nothing of the
 * broker: records are offered to it in order, and it says where to read.
 *
 * Below the frontier, a record is unfinished if its job is held in memory, if its chain has shed
 * it, or if the checkpoint that the tracker started from lists it and it has not been read yet. */
#pragma once

#include "backends/kafka/chains.h"
#include "backends/kafka/checkpoint.h"

enum stage {
    STAGE_QUEUED,  /* the tracker has it */
    STAGE_CLAIMED, /* the engine has it */
    STAGE_LEAVING, /* it is being written to another topic */
};

/* What travels with a job but is no concern of the engine's. */
struct baggage {
    int64_t created_ms;
    bool retry;      /* it has run before */
    uint64_t waiter; /* names the process that awaits the outcome, or 0 */
    char **history;  /* its latest attempts, or NULL */
};

/* A job in memory. */
struct hold {
    errand_job *job;
    struct chain *chain; /* or NULL */
    enum stage stage;
    struct suspicion suspicion;
    int64_t read_ms;
    struct baggage baggage;
};

struct tracker {
    int64_t position; /* the next offset to read */
    int64_t frontier; /* no record from here on has been seen */
    int64_t done;
    bool changed; /* since the last checkpoint */

    GArray *holds;
    struct job_list keyless, suspects; /* queued jobs that are in no chain's list */
    struct chains chains;
    size_t queued_bytes;
    size_t claimed, leaving;

    GArray *restored; /* keyless entries of the first checkpoint */
    size_t next_restored;
};

/* An `open` checkpoint counts as a death for the jobs that it lists as claimed. */
void tracker_init(struct tracker *tracker, const struct checkpoint *checkpoint);
/* Frees the queued jobs. There must be no others. */
void tracker_finish(struct tracker *tracker);
void tracker_checkpoint(struct tracker *tracker, struct checkpoint *out);

/* Reading. */

/* Moves past a record. If it returns true, tracker_add() must follow. */
bool tracker_wants(struct tracker *tracker, int64_t offset, uint64_t key);
/* Holds that record's job: queued, or else leaving. The pointer lasts until the next call. */
struct hold *tracker_add(struct tracker *tracker, errand_job *job, uint64_t key, enum stage stage,
                         int64_t now_ms);
/* There is no record to read before `offset`. */
void tracker_pass(struct tracker *tracker, int64_t offset);
/* The log has started again, and now begins at `offset`. */
void tracker_restart(struct tracker *tracker, int64_t offset);
/* Moves `position` back to shed jobs that are needed, or on past a long stretch of finished ones.
 * Returns whether it did. */
bool tracker_reposition(struct tracker *tracker, bool may_go_back);
bool tracker_is_rereading(const struct tracker *tracker);
/* Drops later jobs of the chains that have not moved lately, to be read again when they do. */
void tracker_shed(struct tracker *tracker, int64_t now_ms);

/* Running. */

struct hold *tracker_hold(const struct tracker *tracker, const errand_job *job);
/* The next job that may run, or NULL. Suspects are set aside instead. */
errand_job *tracker_claim(struct tracker *tracker, size_t key_depth);
errand_job *tracker_claim_suspect(struct tracker *tracker);
/* Queues a claimed job again: released, or if it has a chain, to be retried. */
void tracker_take_back(struct tracker *tracker, errand_job *job);
/* A claimed job is on its way out. The next of its key may run. */
void tracker_see_off(struct tracker *tracker, errand_job *job);
/* Finishes and frees a job that is claimed or leaving. */
void tracker_remove(struct tracker *tracker, errand_job *job);

/* For the tracker's own files. */
size_t job_footprint(const errand_job *job);
void tracker_drop(struct tracker *tracker, errand_job *job);
const struct unfinished *tracker_restored_ahead(struct tracker *tracker);
