/* One test's errand, in the mode under test, with a clock that the test can move and a handler that
 * does what the payload says:
 *
 *   fail N     fails its first N attempts          give up   is dead at once
 *   later N    is postponed once, by N ms          hold      waits for rig_release(), or to be
 * stopped echo ...   returns the payload                 anything else succeeds
 */
#pragma once

#include "job/settings.h"

#include <errand/admin.h>

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SECOND = 1000, HOUR = 3600 * SECOND, DAY = 24 * HOUR, PATIENCE_MS = 60 * SECOND };

struct run {
    char *handler, *id, *payload, *key, *traceparent;
    size_t size;
    int attempt;
    int64_t at_ms;
};

struct rig {
    char *directory, *db;
    errand_config *config;
    errand *e;

    pthread_mutex_t lock;
    GPtrArray *runs; /* in the order they started */
    GHashTable *running_keys;
    int running, most_running;
    bool keys_overlapped;
    GString *events; /* their names, each followed by a space */
    _Atomic bool released;
};

extern enum mode mode_under_test;

int rig_setup(void **state);
int rig_teardown(void **state);
#define rig_test(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

/* Each line is "key=value". */
void rig_configure(struct rig *rig, const char *lines);

/* Opens one more errand on the same store and registers the handlers, separated by spaces. */
errand *rig_open_another(struct rig *rig, const char *handlers);
/* Closes rig->e and opens it again in that way. */
void rig_open(struct rig *rig, const char *handlers);
/* The same, and starts it. */
void rig_start(struct rig *rig, const char *handlers);

errand_outcome rig_handle(errand_job *job, void *context);
void rig_release(struct rig *rig);

int64_t rig_now_ms(void);
void rig_pass_time(struct rig *rig, int64_t ms);

/* The queue is "work" unless the request names one, and the payload is a string. */
errand_id rig_submit(struct rig *rig, errand_request request);
#define submit(rig, ...) rig_submit(rig, (errand_request){.payload = __VA_ARGS__})

/* Payloads "0", "1", ... on `keys` keys in turn; none if that is 0. */
void rig_submit_numbers(struct rig *rig, int count, int keys);

size_t rig_run_count(struct rig *rig);
const struct run *rig_run(struct rig *rig, size_t index);
/* The payloads in the order they started, separated by commas. Valid until the next call. */
const char *rig_order(struct rig *rig);
/* For the jobs of rig_submit_numbers(). */
void assert_keys_kept_order(struct rig *rig, int keys);
bool rig_saw_event(struct rig *rig, const char *name);

/* Counts only; a NULL handler means the jobs that nobody handles. */
errand_handler_info rig_counts(struct rig *rig, const char *handler);

struct listed {
    int count;
    /* Of the last one. */
    errand_id id;
    errand_state state;
    int attempts, progress;
    size_t history_count;
    char error[100], result[100], waiting_for[200], payload[100];
};

struct listed rig_list(struct rig *rig, errand_filter filter);
struct listed rig_show(struct rig *rig, errand_id id);
int64_t rig_control(struct rig *rig, errand_action action, errand_filter filter);

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != ERRAND_OK)                                                                   \
            fail_msg("%s: %s", #call, errand_last_error());                                        \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" lacks \"%s\"", text, part);                                           \
    } while (0)

#define assert_eventually(condition)                                                               \
    for (int64_t until_us = g_get_monotonic_time() + PATIENCE_MS * 1000L; !(condition);            \
         g_usleep(2000))                                                                           \
    assert_true(g_get_monotonic_time() < until_us || (condition))

/* The suites. Each returns its number of failures. */
int test_outcomes(void);
int test_watching(void);
int test_order(void);
int test_limits(void);
int test_refusals(void);
int test_sharing(void);
int test_repeating(void);
int test_durable(void);
int test_memory_only(void);
int test_sqlite_jobs(void);
int test_sqlite_file(void);
