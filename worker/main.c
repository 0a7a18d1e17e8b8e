/* errand-worker: runs handlers, and lets an operator see and change their jobs. */
#include "commands/command.h"

#include "text/format.h"
#include "text/suggest.h"

#include <string.h>

static const struct command *const commands[] = {
    &status_command, &list_command,   &show_command,    &retry_command,  &cancel_command,
    &delete_command, &pause_command,  &resume_command,  &replay_command, &forget_command,
    &check_command,  &backup_command, &restore_command,
};

static bool takes_value(const char *flag) {
    static const char *const switches[] = {"--json",        "--help",  "--version",
                                           "--until-empty", "--all",   "--dry-run",
                                           "--by-error",    "--watch", NULL};
    if (!g_str_has_prefix(flag, "--"))
        return g_str_equal(flag, "-j");
    return !strchr(flag, '=') && !g_strv_contains(switches, flag);
}

/* Flags may come before the command's name. 0 if there is no name. */
static int find_name(int argc, char **argv) {
    for (int i = 1; i < argc && !g_str_equal(argv[i], "--"); i++) {
        if (argv[i][0] != '-')
            return i;
        i += takes_value(argv[i]);
    }
    return 0;
}

static errand_status dispatch(int argc, char **argv) {
    int at = find_name(argc, argv);
    if (!at)
        return command_invoke(&run_command, argc, argv);

    const char *name = argv[at];
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        names[i] = commands[i]->name;
        if (!g_str_equal(name, names[i]))
            continue;
        memmove(&argv[at], &argv[at + 1], (argc - at) * sizeof *argv);
        return command_invoke(commands[i], argc - 1, argv);
    }
    g_autofree char *quoted = format_quoted(name);
    g_autofree char *hint = suggest_hint(name, names);
    return errand_fail(ERRAND_INVALID, "unknown command %s%s; see --help", quoted, hint);
}

int main(int argc, char **argv) {
    g_set_prgname("errand-worker");
    return cli_exit_status(dispatch(argc, argv));
}
