/* Resolves futures. The outcome of a job that this process submitted as awaited arrives on its
 * queue's results topic. Any other job is looked up, again and again. Any thread may call. */
#pragma once

#include "backends/kafka/kafka.h"

struct results *kafka_results_create(struct kafka *kafka);
void kafka_results_destroy(struct results *results);

/* Marks this process's awaited jobs. */
uint64_t results_token(const struct results *results);

/* Before a submission: reads the queue's results from now on, and takes the era. */
errand_status results_follow(struct results *results, const char *queue);
uint64_t results_era(struct results *results);
/* After it. */
void results_expect(struct results *results, const struct submission *submission, uint64_t era);

errand_status kafka_watch(struct backend *backend, const char *handler, const errand_id *ids,
                          size_t count, errand_future *const *futures);
