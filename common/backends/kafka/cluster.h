/* Makes the clients of one cluster, and lends out those that are shared. Any thread may call. */
#pragma once

#include "backends/kafka/client.h"

enum {
    PATIENCE_MS = 8000, /* for any one answer from the cluster */
    PING_MS = 1800,
};

/* Connects to nothing yet. */
struct cluster *cluster_create(const struct settings *settings);
/* All clients but the cluster's own must have been destroyed. */
void cluster_destroy(struct cluster *cluster);
const struct settings *cluster_settings(const struct cluster *cluster);

/* From now on, connection trouble is worth a warning: no caller is waiting to be told. */
void cluster_warn_of_trouble(struct cluster *cluster);

/* Takes `conf`. */
errand_status client_create(struct cluster *cluster, enum client_kind kind, rd_kafka_conf_t *conf,
                            void *owner, struct client **out);
/* A client will never be destroyed. */
void cluster_note_leak(struct cluster *cluster);

/* The client for questions. */
errand_status cluster_client(struct cluster *cluster, struct client **out);
/* A reader or an inquirer that nobody else is using. An inquirer may be destroyed instead of being
 * given back. */
errand_status cluster_borrow(struct cluster *cluster, enum client_kind kind, struct client **out);
void cluster_give_back(struct cluster *cluster, struct client *client);

/* Waits for an answer from any broker. `brokers` may be NULL. */
errand_status cluster_reach(struct cluster *cluster, int patience_ms, int *brokers);

/* "cannot WHAT: why", where a time-out is explained by the latest connection trouble. */
errand_status cluster_fail(struct cluster *cluster, rd_kafka_resp_err_t error, const char *format,
                           ...) ERRAND_PRINTF(3, 4);
