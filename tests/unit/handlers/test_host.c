/* A command handler is a good guest in the application that runs it. */
#include "handlers/handlers.h"
#include "job/job.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static void assert_output(const char *script, size_t payload_size, const char *expected) {
    static const struct settings settings;
    char *argv[] = {"sh", "-c", (char *)script, NULL};
    struct handler_settings handler = {
        .name = "h", .queue = "q", .kind = HANDLER_COMMAND, .argv = argv, .batch = 1};
    g_autofree char *payload = g_strnfill(payload_size, 'x');
    errand_job *job = job_create(sizeof(errand_job), NULL, &handler,
                                 &(struct submitted){.payload = payload, .size = payload_size});

    struct runner runner;
    assert_false(runner_open(&settings, &handler, &runner));
    runner.run(&job, 1, runner.state);
    runner.destroy(runner.state);

    assert_string_equal(job->attempt.output, expected);
    job_destroy(job);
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
