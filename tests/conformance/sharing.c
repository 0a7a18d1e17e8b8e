/* Every mode: handlers that wait for other jobs, and executors that the application uses too. */
#include "rig.h"

#include <errand/async.h>
#include <errand/reload.h>

#include <string.h>
#include <sys/prctl.h>

/* The payload is the queues that the job passes through, such as "a a work". */
static errand_outcome call_next(errand_job *job, void *context) {
    struct rig *rig = context;
    g_auto(GStrv) parts = g_strsplit(errand_job_payload(job), " ", 2);
    const char *rest = parts[1] ? parts[1] : "end";
    rig_handle(job, rig);
    while (!rig->released)
        g_usleep(1000);
    errand_future *child = NULL;
    errand_status status =
        errand_call(rig->e, &(errand_request){parts[0], rest, .size = strlen(rest)}, &child);
    if (!status)
        status = errand_future_wait(child, ERRAND_FOREVER, NULL);
    errand_future_unref(child);
    return status ? errand_job_give_up(job, "%s", errand_last_error()) : ERRAND_DONE;
}

/* Parents take every place that they can, and only then call their children. */
static void assert_children_run(struct rig *rig, int places, const char *way, int jobs_each) {
    enum { PARENTS = 12 };
    rig_open(rig, "work");
    assert_ok(errand_register(rig->e, "a", call_next, rig));
    assert_ok(errand_register(rig->e, "b", call_next, rig));
    assert_ok(errand_start(rig->e));
    for (int i = 0; i < PARENTS; i++)
        submit(rig, way, .queue = "a");
    assert_eventually(rig_run_count(rig) == (size_t)places);
    rig_release(rig);
    assert_eventually(rig_counts(rig, "work").done == PARENTS);
    assert_ok(errand_run_until_empty(rig->e));
    assert_int_equal(rig_run_count(rig), PARENTS * jobs_each);
    assert_false(rig_saw_event(rig, "dead"));
}

static void children_run_while_their_parents_fill_the_pool(void **state) {
    assert_children_run(*state, 8, "work", 2);
}

static void a_handler_may_wait_for_its_own_jobs_directly_or_not(void **state) {
    assert_children_run(*state, 8, "a b a work", 5);
}

static void parents_that_hold_a_whole_resource_let_their_children_have_it(void **state) {
    rig_configure(*state, "resources.db=2\nhandlers.a.uses=db\nhandlers.work.uses=db");
    assert_children_run(*state, 2, "work", 2);
}

static ERRAND_ASYNC_ON("mail", name_thread, (char *, name)) {
    prctl(PR_GET_NAME, name);
    return ERRAND_OK;
}

static void assert_runs_on(const char *prefix) {
    char name[16] = "";
    errand_future *future = NULL;
    assert_ok(name_thread(name, &future));
    assert_ok(errand_future_wait(future, PATIENCE_MS, NULL));
    errand_future_unref(future);
    assert_true(g_str_has_prefix(name, prefix));
}

static void an_async_function_finds_the_executor_of_the_config(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.mail.max-pool-size=1");
    rig_open(rig, "");
    assert_runs_on("mail-");
    assert_ok(errand_close(g_steal_pointer(&rig->e)));
    assert_int_equal(name_thread(NULL, NULL), ERRAND_NOT_FOUND);
}

static ERRAND_ASYNC_ON("mail", await_job, (struct rig *, rig)) {
    while (!rig->released)
        g_usleep(1000);
    errand_future *job = NULL;
    errand_status status = errand_call(rig->e, &(errand_request){"work", "x", .size = 1}, &job);
    status = status ? status : errand_future_wait(job, ERRAND_FOREVER, NULL);
    errand_future_unref(job);
    return status;
}

static void tasks_that_fill_a_pool_may_wait_for_its_jobs(void **state) {
    enum { TASKS = 6 };
    struct rig *rig = *state;
    rig_configure(rig, "executors.mail.max-pool-size=2\nhandlers.work.executor=mail");
    rig_start(rig, "work");
    errand_future *tasks[TASKS];
    for (int i = 0; i < TASKS; i++)
        assert_ok(await_job(rig, &tasks[i]));
    rig_release(rig);
    for (int i = 0; i < TASKS; i++) {
        assert_ok(errand_future_wait(tasks[i], PATIENCE_MS, NULL));
        errand_future_unref(tasks[i]);
    }
    assert_int_equal(rig_run_count(rig), TASKS);
}

static errand_outcome call_while_closing(errand_job *job, void *context) {
    rig_handle(job, context);
    g_usleep(300000);
    return call_next(job, context);
}

static void a_close_runs_the_children_that_a_running_job_waits_for(void **state) {
    struct rig *rig = *state;
    rig_open(rig, "work");
    assert_ok(errand_register(rig->e, "a", call_while_closing, rig));
    assert_ok(errand_start(rig->e));
    rig_release(rig);
    submit(rig, "work", .queue = "a");
    assert_eventually(rig_run_count(rig) > 0);
    errand_status status = errand_close(rig->e);
    rig->e = NULL;
    assert_ok(status);
    assert_int_equal(rig_run_count(rig), 3);
}

static errand_outcome run_again(errand_job *job, void *context) {
    struct rig *rig = context;
    rig_handle(job, rig);
    g_usleep(1000);
    return rig->released ? ERRAND_DONE : errand_job_postpone(job, 0);
}

static void tasks_get_their_turn_on_a_thread_that_always_has_jobs(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "executors.mail.max-pool-size=1\nhandlers.work.executor=mail");
    rig_open(rig, "");
    assert_ok(errand_register(rig->e, "work", run_again, rig));
    rig_submit_numbers(rig, 100, 0);
    assert_ok(errand_start(rig->e));
    assert_eventually(rig_run_count(rig) > 100);
    assert_runs_on("mail-");
}

static errand_outcome answer_with_thread(errand_job *job, G_GNUC_UNUSED void *unused) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return errand_job_done(job, name, strlen(name));
}

static void a_handler_finds_the_executor_of_the_application(void **state) {
    struct rig *rig = *state;
    errand_executor_options options = errand_executor_defaults();
    options.thread_name_prefix = "own-";
    errand_executor *own = NULL;
    assert_ok(errand_executor_create(&options, &own));
    assert_ok(errand_executor_register(own, "mail"));
    rig_configure(rig, "handlers.work.executor=mail");
    rig_open(rig, "");
    assert_ok(errand_register(rig->e, "work", answer_with_thread, NULL));
    errand_id id = submit(rig, "x");
    assert_ok(errand_run_until_empty(rig->e));
    assert_contains(rig_show(rig, id).result, "own-");

    assert_ok(errand_close(g_steal_pointer(&rig->e)));
    assert_runs_on("own-");
    errand_executor_destroy(own);
}

static void a_reload_gives_a_function_its_new_settings(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work");
    rig_configure(rig, "handlers.work.max-attempts=1");
    assert_ok(errand_reload(rig->e, rig->config));
    submit(rig, "fail 1");
    assert_eventually(rig_counts(rig, "work").dead == 1);
}

int test_sharing(void) {
    const struct CMUnitTest sharing[] = {
        rig_test(children_run_while_their_parents_fill_the_pool),
        rig_test(a_handler_may_wait_for_its_own_jobs_directly_or_not),
        rig_test(parents_that_hold_a_whole_resource_let_their_children_have_it),
        rig_test(an_async_function_finds_the_executor_of_the_config),
        rig_test(tasks_that_fill_a_pool_may_wait_for_its_jobs),
        rig_test(a_close_runs_the_children_that_a_running_job_waits_for),
        rig_test(tasks_get_their_turn_on_a_thread_that_always_has_jobs),
        rig_test(a_handler_finds_the_executor_of_the_application),
        rig_test(a_reload_gives_a_function_its_new_settings),
    };
    return cmocka_run_group_tests(sharing, NULL, NULL);
}
