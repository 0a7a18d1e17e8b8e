/* Collects rows, submits them in batches, and prints their ids or passes them on to be awaited. */
#pragma once

#include "options.h"
#include "results.h"

struct sender;

/* What has been acknowledged without a gap. */
struct sent {
    int64_t rows;
    int64_t absorbed; /* of those rows */
    int64_t last_line;
    int64_t beyond_gap; /* rows of the failed batch that were acknowledged all the same */
    bool has_failed;    /* in the store, and not in the input or the output */
};

/* `group` and `results` may be NULL. */
struct sender *sender_create(errand *e, const struct options *options, errand_group *group,
                             struct results *results);
void sender_destroy(struct sender *sender);

/* Says whether the row could be submitted. */
errand_status sender_check(const struct sender *sender, const struct row *row);

/* Copies a checked row, and flushes if the batch is then full. */
errand_status sender_add(struct sender *sender, const struct row *row);
errand_status sender_flush(struct sender *sender);

struct sent sender_sent(const struct sender *sender);
