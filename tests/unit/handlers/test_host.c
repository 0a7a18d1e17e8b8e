/* A command handler is a good guest in the application that runs it. */
#include <errand/errand.h>

#include <glib.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static void assert_output(const char *script, size_t payload_size, const char *expected) {
    errand_config *config = errand_config_create();
    errand_config_set(config, "mode", "memory");
    errand_config_set(config, "handlers.h.max-attempts", "1");
    errand_config_set_list(config, "handlers.h.command",
                           (const char *[]){"sh", "-c", script, NULL});
    g_autofree char *payload = g_strnfill(payload_size, 'x');
    errand *e;
    errand_future *future;
    assert_false(errand_open(config, &e));
    assert_false(errand_register_configured(e, NULL));
    assert_false(errand_call(e, &(errand_request){"h", payload, .size = payload_size}, &future));

    void *result;
    bool failed = errand_future_wait(future, ERRAND_FOREVER, &result);
    assert_string_equal(failed ? errand_last_error() : ((errand_result *)result)->data, expected);
    errand_future_unref(future);
    assert_false(errand_close(e));
    errand_config_destroy(config);
}

static void unread_input_raises_no_sigpipe(G_GNUC_UNUSED void **state) {
    signal(SIGPIPE, SIG_DFL);
    assert_output("exec <&-; sleep 0.05; printf ok", ERRAND_PAYLOAD_MAX, "ok");
}

static void the_hosts_children_are_left_to_it(G_GNUC_UNUSED void **state) {
    pid_t own = fork();
    if (own == 0)
        _exit(7);
    assert_output("printf ok", 0, "ok");
    int status;
    assert_int_equal(wait(&status), own);
    assert_int_equal(WEXITSTATUS(status), 7);
    assert_int_equal(wait(&status), -1);
}

static void exit_statuses_survive_an_ignored_sigchld(G_GNUC_UNUSED void **state) {
    signal(SIGCHLD, SIG_IGN);
    assert_output("exit 3", 0, "exit status 3");
    signal(SIGCHLD, SIG_DFL);
}

static void a_child_inherits_no_signal_setting_or_descriptor(G_GNUC_UNUSED void **state) {
    signal(SIGPIPE, SIG_IGN);
    int inheritable = dup(STDERR_FILENO);
    assert_output("kill -PIPE $$; echo survived", 0, "killed by signal 13 (Broken pipe)");
    assert_output("ls /proc/$$/fd; true", 0, "0\n1\n2\n");
    close(inheritable);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unread_input_raises_no_sigpipe),
        cmocka_unit_test(the_hosts_children_are_left_to_it),
        cmocka_unit_test(exit_statuses_survive_an_ignored_sigchld),
        cmocka_unit_test(a_child_inherits_no_signal_setting_or_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
