/* A job's id is "TAG-QUEUE-PLACE", such as k3f9x2bc-1-42.
 *
 * Numbers alone would be given out again whenever the file goes back in time: by a restore, a
 * snapshot, power loss or a rollback. Nothing in the file or the process can notice all of those,
 * so each transaction draws a random tag for its jobs. Jobs from format 1 have none, and their ids
 * are "QUEUE-PLACE". */
#pragma once

#include "backends/sqlite/format/schema.h"

struct job_name {
    int64_t job;
    int64_t tag; /* or 0 */
};

int64_t id_draw_tag(struct db *db);

void id_format(errand_id *id, struct job_name name);

/* For the ids of many jobs in a row, most of which differ in their last digit. All zero at first.
 */
struct id_writer {
    struct job_name last;
    errand_id id;
    size_t last_digit;
};

void id_write(struct id_writer *writer, errand_id *id, struct job_name name);

struct job_name id_parse(const errand_id *id); /* its job is 0 if it is not an id */

/* Whether the job with that number is the one that was given the id. */
bool id_is_stored(struct db *db, struct job_name name);

/* The number of the stored job with this id, or 0. */
int64_t id_find(struct db *db, const errand_id *id);
/* The id of a stored job. */
void id_look_up(struct db *db, int64_t job, errand_id *id);
