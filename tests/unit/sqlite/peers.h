/* Several back ends on one new file, driven by hand with no engine, on a clock that stands still
 * until a test moves it. The handlers "work" and "audit" both take the queue "work". */
#pragma once

#include "job/backend.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { PEERS = 3, PEER_HANDLERS = 3, SECOND = 1000, HOUR = 3600 * SECOND, DAY = 24 * HOUR };

struct peer {
    struct backend *backend;
    size_t count;
    struct claim asked[PEER_HANDLERS]; /* what each round asks for; there is room for 100 jobs */
    struct job_list held, settled;
    struct exchange last; /* what the latest round answered */
    bool has_suspect;
};

extern struct peer peers[PEERS];
extern struct settings *shared_settings;
extern _Atomic int64_t clock_ms;

int peers_setup(void **state);
int peers_teardown(void **state);
#define peers_test(test) cmocka_unit_test_setup_teardown(test, peers_setup, peers_teardown)

void peer_open(struct peer *peer);
void peer_close(struct peer *peer);
/* The handlers' names are separated by spaces. */
errand_status try_to_join(struct peer *peer, const char *handlers);
void join(struct peer *peer, const char *handlers);

/* The queue is "work" unless the request names one, and the payload is a string. */
errand_id submit_request(errand_request request);
#define submit(...) submit_request((errand_request){.payload = __VA_ARGS__})
void submit_all(const errand_request *requests, size_t count, errand_id *ids);

/* One exchange. Returns the payloads that it claimed, separated by commas, until the next call. */
const char *take(struct peer *peer);
/* Gives the held job with this payload its verdict, which the next exchange stores. */
errand_job *conclude(struct peer *peer, const char *payload, enum verdict_kind kind);
void retry_in(struct peer *peer, const char *payload, int64_t wait_ms, const char *error);

int64_t control(errand_action action, errand_filter filter);
int64_t act_on(errand_action action, errand_id id);
/* A NULL handler means the jobs that nobody handles. */
errand_handler_info counts_of(const char *handler);
size_t count_listed(errand_filter filter);
/* Runs statements on a connection of its own, and returns the last value that they give. */
int64_t run_sql(const char *sql);

#define assert_takes(peer, payloads) assert_string_equal(take(peer), payloads)
#define assert_same_id(a, b) assert_string_equal((a).text, (b).text)
#define assert_other_id(a, b) assert_string_not_equal((a).text, (b).text)

#define assert_eventually(condition)                                                               \
    for (int64_t until_us = g_get_monotonic_time() + 60 * G_USEC_PER_SEC; !(condition);            \
         g_usleep(2000))                                                                           \
    assert_true(g_get_monotonic_time() < until_us)
