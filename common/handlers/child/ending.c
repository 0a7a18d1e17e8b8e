/* Says how a child ended. */
#include "handlers/child/child.h"
#include "handlers/child/excerpt.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

enum { PRINTED_MAX = ERRAND_ERROR_MAX - 200 }; /* leaves room to say how it ended */

bool child_exited_with(const struct child *child, int code) {
    int status = child->report.value;
    return child->started && child->reported && WIFEXITED(status) && WEXITSTATUS(status) == code;
}

/* The kernel reports a script's missing interpreter as if the script were missing. */
static const char *hint_for(int error) {
    return error == ENOEXEC  ? "; a script must start with a #! line"
           : error == ENOENT ? "; if it is there, look at its #! line, which must not end in CR"
                             : "";
}

static char *describe_report(const struct child *child) {
    const struct handler_settings *handler = child->setup->handler;
    int value = child->report.value;
    if (!child->reported)
        return g_strdup(child->started ? "its keeper was killed" : "cannot start a process");
    if (child->report.kind == REPORT_NO_DIRECTORY)
        return g_strdup_printf("cannot enter %s: %s", handler->directory, g_strerror(value));
    if (child->report.kind == REPORT_NO_PROGRAM)
        return g_strdup_printf("cannot run %s: %s%s", handler->argv[0], g_strerror(value),
                               hint_for(value));
    if (WIFSIGNALED(value))
        return g_strdup_printf("killed by signal %d (%s)", WTERMSIG(value),
                               g_strsignal(WTERMSIG(value)));
    return g_strdup_printf("exit status %d", WEXITSTATUS(value));
}

/* Scripts often give their reason on standard output, so that is shown too, after standard error.
 */
char *child_describe_end(const struct child *child) {
    size_t output_share = child->error_excerpt->len > 0 ? PRINTED_MAX / 4 : PRINTED_MAX;
    g_autofree char *output = excerpt_text(child->output_excerpt, output_share);
    g_autofree char *errors = excerpt_text(child->error_excerpt, PRINTED_MAX - strlen(output));
    g_autofree char *how = describe_report(child);
    return g_strconcat(how, *errors || *output ? ": " : "", errors,
                       *errors && *output ? "\nstandard output: " : "", output, NULL);
}
