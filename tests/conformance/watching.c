/* Every mode: whose outcome a future gives. */
#include "rig.h"

#include <string.h>

static errand_outcome say_name(errand_job *job, void *context) {
    errand_outcome outcome = rig_handle(job, context);
    const char *name = errand_job_handler(job);
    return outcome == ERRAND_DONE ? errand_job_done(job, name, strlen(name)) : outcome;
}

static errand_outcome say_name_at_once(errand_job *job, void *context) {
    (void)context;
    return errand_job_done(job, errand_job_handler(job), strlen(errand_job_handler(job)));
}

/* All on the queue "work". Only `slow` heeds the payload. */
static void start_handlers(struct rig *rig, const char *handlers, const char *slow) {
    g_auto(GStrv) names = g_strsplit(handlers, " ", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *lines =
            g_strdup_printf("handlers.%s.queue=work\nhandlers.%s.start=now", *name, *name);
        rig_configure(rig, lines);
    }
    rig_open(rig, "");
    for (char **name = names; *name; name++)
        assert_ok(
            errand_register(rig->e, *name, strcmp(*name, slow) ? say_name_at_once : say_name, rig));
    assert_ok(errand_start(rig->e));
}

static errand_future *watch(struct rig *rig, const char *handler, errand_id id) {
    errand_future *future = NULL;
    assert_ok(errand_watch(rig->e, handler, &id, 1, &future));
    return future;
}

static void assert_answered_by(errand_future *future, const char *handler) {
    void *value;
    assert_ok(errand_future_wait(future, PATIENCE_MS, &value));
    assert_string_equal(((errand_result *)value)->data, handler);
    errand_future_unref(future);
}

static void assert_not_found(errand_future *future) {
    assert_int_equal(errand_future_wait(future, PATIENCE_MS, NULL), ERRAND_NOT_FOUND);
    errand_future_unref(future);
}

/* The chosen handler finishes last. */
static void assert_chosen(struct rig *rig, const char *handlers, const char *chosen,
                          const char *other) {
    start_handlers(rig, handlers, chosen);
    errand_id awaited = submit(rig, "hold", .awaited = true), plain = submit(rig, "hold");
    errand_future *futures[] = {watch(rig, NULL, awaited), watch(rig, NULL, plain)};
    assert_answered_by(watch(rig, other, awaited), other);
    assert_answered_by(watch(rig, other, plain), other);
    rig_release(rig);
    for (size_t i = 0; i < G_N_ELEMENTS(futures); i++)
        assert_answered_by(futures[i], chosen);
}

static void no_handler_means_the_one_named_like_the_queue(void **state) {
    assert_chosen(*state, "mail work", "work", "mail");
}

static void no_handler_otherwise_means_the_first_to_start(void **state) {
    assert_chosen(*state, "mail audit", "mail", "audit");
}

static void a_handler_of_another_queue_has_no_such_job(void **state) {
    struct rig *rig = *state;
    rig_start(rig, "work mail");
    assert_not_found(watch(rig, "mail", submit(rig, "hold")));
    errand_id id = submit(rig, "hold", .awaited = true);
    errand_future *own = watch(rig, NULL, id);
    assert_not_found(watch(rig, "mail", id));
    rig_release(rig);
    assert_ok(errand_future_wait(own, PATIENCE_MS, NULL));
    errand_future_unref(own);
}

static void a_handler_that_starts_after_a_job_has_no_such_job(void **state) {
    struct rig *rig = *state;
    rig_configure(rig, "handlers.late.queue=work\nhandlers.late.start=now");
    rig_start(rig, "work");
    errand_id id = submit(rig, "echo", .awaited = true);
    errand_future *late = watch(rig, "late", id);
    assert_answered_by(watch(rig, "work", id), "echo");
    errand *other = rig_open_another(rig, "late");
    assert_ok(errand_start(other));
    assert_not_found(late);
    errand_close(other);
}

static void the_next_handler_answers_once_the_first_is_forgotten(void **state) {
    struct rig *rig = *state;
    start_handlers(rig, "work", "");
    start_handlers(rig, "mail", "");
    errand_id id = submit(rig, "", .awaited = true);
    errand_future *future = watch(rig, NULL, id);
    assert_answered_by(watch(rig, "mail", id), "mail");
    errand_filter work = {.handler = "work"};
    assert_eventually(errand_control(rig->e, ERRAND_ACTION_FORGET, &work, NULL) == ERRAND_OK);
    assert_answered_by(future, "mail");
}

int test_watching(void) {
    const struct CMUnitTest watching[] = {
        rig_test(no_handler_means_the_one_named_like_the_queue),
        rig_test(no_handler_otherwise_means_the_first_to_start),
        rig_test(a_handler_of_another_queue_has_no_such_job),
    };
    const struct CMUnitTest changing_handlers[] = {
        rig_test(a_handler_that_starts_after_a_job_has_no_such_job),
        rig_test(the_next_handler_answers_once_the_first_is_forgotten),
    };
    return cmocka_run_group_tests(watching, NULL, NULL) +
           (mode_under_test == MODE_MEMORY ? 0
                                           : cmocka_run_group_tests(changing_handlers, NULL, NULL));
}
