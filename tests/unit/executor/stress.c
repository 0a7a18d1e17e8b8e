/* Races, for the sanitizers to watch. Whatever the interleaving, each task has exactly one fate. */
#include "fixture.h"

#include <errand/scheduler.h>

#include <stdlib.h>
#include <string.h>

enum { SUBMITTERS = 3, TASKS_EACH = 600, TASKS = SUBMITTERS * TASKS_EACH, ROUNDS = 120 };
enum { RAN = 1, DROPPED = 100, REFUSED = 10000 };

/* Plain memory, so that ThreadSanitizer also checks what the library says is ordered. */
static struct ticket {
    int fate;
    errand_future *future;
} tickets[TASKS];
static _Atomic int submitted;

static errand_status mark_ran(void *ticket, void **value) {
    ((struct ticket *)ticket)->fate += RAN;
    return echo(ticket, value);
}

static void mark_dropped(void *ticket) {
    ((struct ticket *)ticket)->fate += DROPPED;
}

static errand_status submit_somehow(struct ticket *ticket, int way) {
    errand_task task = {mark_ran, ticket, mark_dropped};
    if (way == 0)
        return errand_executor_offer(pool, task);
    if (way == 1)
        return errand_executor_schedule_after(pool, task, 0, &ticket->future);
    return errand_executor_submit(pool, task, way % 2 ? &ticket->future : NULL);
}

static void *submit_share(void *first) {
    struct ticket *share = first;
    unsigned seed = share - tickets + submitted;
    for (int i = 0; i < TASKS_EACH; i++, submitted++) {
        if (submit_somehow(&share[i], rand_r(&seed) % 10) != ERRAND_OK)
            share[i].fate += REFUSED;
        if (rand_r(&seed) % 8 == 0)
            errand_future_cancel(share[i].future);
    }
    return NULL;
}

static errand_executor_options random_options(unsigned *seed) {
    static const int capacities[] = {0, 1, 7, 300, ERRAND_UNBOUNDED};
    int core = rand_r(seed) % 3;
    errand_executor_options options =
        sized(core, core + 1 + rand_r(seed) % 3, capacities[rand_r(seed) % 5]);
    options.rejection = rand_r(seed) % ERRAND_REJECT_CUSTOM;
    options.grow_first = rand_r(seed) % 3 == 0;
    options.prestart = rand_r(seed) % 2;
    options.keep_alive_ms = rand_r(seed) % 4 ? 1000 : 0;
    return options;
}

static void assert_one_fate_each(void) {
    for (struct ticket *ticket = tickets; ticket < tickets + TASKS; ticket++) {
        assert_true(ticket->fate == RAN || ticket->fate == DROPPED || ticket->fate == REFUSED);
        if (ticket->future)
            assert_int_equal(errand_future_wait(ticket->future, 0, NULL),
                             ticket->fate == RAN ? ERRAND_OK : ERRAND_CANCELLED);
        errand_future_unref(ticket->future);
    }
}

TEST(no_task_vanishes_when_submit_races_cancel_resize_and_shutdown) {
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned seed = round;
        memset(tickets, 0, sizeof tickets);
        submitted = 0;
        errand_executor_destroy(pool);
        start_pool(random_options(&seed));
        pthread_t submitters[SUBMITTERS];
        for (int i = 0; i < SUBMITTERS; i++)
            pthread_create(&submitters[i], NULL, submit_share, &tickets[i * TASKS_EACH]);

        for (int shut_down_at = rand_r(&seed) % (TASKS / 2); submitted < shut_down_at;) {
            int core = rand_r(&seed) % 3;
            assert_ok(errand_executor_resize(pool, core, core + 1));
            pause_ms(0);
        }
        assert_ok(errand_executor_shutdown(pool, round % 2, PATIENCE_MS));
        for (int i = 0; i < SUBMITTERS; i++)
            pthread_join(submitters[i], NULL);
        assert_one_fate_each();
    }
}

enum { FLOOD_EACH = 100000 };

static _Atomic int64_t flood_sum;

static errand_status add_to_sum(void *number, void **value) {
    flood_sum += (intptr_t)number;
    return echo(number, value);
}

static void *flood(void *unused) {
    for (intptr_t number = 1; number <= FLOOD_EACH; number++) {
        errand_future *future = NULL;
        errand_executor_submit(pool, task_of(add_to_sum, (void *)number),
                               number % 4 ? NULL : &future);
        errand_future_unref(future);
    }
    return unused;
}

static void run_together(void *(*body)(void *)) {
    pthread_t threads[SUBMITTERS];
    for (int i = 0; i < SUBMITTERS; i++)
        pthread_create(&threads[i], NULL, body, NULL);
    for (int i = 0; i < SUBMITTERS; i++)
        pthread_join(threads[i], NULL);
}

TEST(a_flood_runs_each_task_once_as_the_ring_wraps_and_grows) {
    const int capacities[] = {200, 5000, ERRAND_UNBOUNDED};
    for (int i = 0; i < 3; i++) {
        errand_executor_options options = sized(4, 4, capacities[i]);
        options.rejection = ERRAND_REJECT_BLOCK;
        errand_executor_destroy(pool);
        start_pool(options);
        flood_sum = 0;
        run_together(flood);
        WAIT_UNTIL(stats().completed == (uint64_t)SUBMITTERS * FLOOD_EACH);
        assert_int_equal(flood_sum, (int64_t)SUBMITTERS * FLOOD_EACH * (FLOOD_EACH + 1) / 2);
    }
}

enum { ROUND_TRIPS = 1500 };

static _Atomic int answered;

static void *ask_one_at_a_time(void *unused) {
    for (int i = 0; i < ROUND_TRIPS; i++) {
        errand_future *pair[2] = {NULL, NULL};
        errand_future *joined = NULL;
        errand_executor_submit(pool, task_of(echo, NULL), &pair[0]);
        errand_executor_submit(pool, task_of(echo, NULL), &pair[1]);
        (i % 2 ? errand_future_all_of : errand_future_any_of)(pair, 2, &joined);
        errand_future_unref(pair[0]);
        errand_future_unref(pair[1]);
        errand_status status = errand_future_wait(joined, PATIENCE_MS, NULL);
        errand_future_unref(joined);
        if (status != ERRAND_OK)
            break;
        answered++;
    }
    return unused;
}

TEST(no_wake_up_is_lost_as_threads_park_and_end) {
    for (int core = 0; core <= 3; core += 3) {
        errand_executor_options options = sized(core, 3, ERRAND_UNBOUNDED);
        options.keep_alive_ms = 0;
        errand_executor_destroy(pool);
        start_pool(options);
        answered = 0;
        run_together(ask_one_at_a_time);
        assert_int_equal(answered, SUBMITTERS * ROUND_TRIPS);
    }
}

TEST(blocking_tasks_right_after_a_rush_still_get_a_thread_each) {
    enum { THREADS = 6 };
    start_pool(sized(THREADS, THREADS, ERRAND_UNBOUNDED));
    for (int round = 1; round <= 20; round++) {
        for (int i = 0; i < 10000; i++)
            errand_executor_submit(pool, task_of(echo, NULL), NULL);
        submit_probes((round - 1) * THREADS + 1, round * THREADS);
        WAIT_UNTIL(probes_started == round * THREADS);
        for (int i = 0; i < THREADS; i++)
            release(round * THREADS - i);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(no_task_vanishes_when_submit_races_cancel_resize_and_shutdown),
        RUN(a_flood_runs_each_task_once_as_the_ring_wraps_and_grows),
        RUN(no_wake_up_is_lost_as_threads_park_and_end),
        RUN(blocking_tasks_right_after_a_rush_still_get_a_thread_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
