#include "cli/sources.h"

#include "cli/log.h"
#include "text/parse.h"

#include <string.h>
#include <unistd.h>

enum { JOBS_MAX = 10000 };

#define TOKEN_VARIABLE "ERRAND_HTTP_TOKEN"

/* Someone is watching a command that was typed after "--", so it gives up within seconds. */
#define COMMAND_ATTEMPTS "5"

void sources_destroy(struct cli_sources *flags) {
    if (!flags)
        return;
    g_free(flags->mode);
    g_free(flags->config);
    g_free(flags->db);
    g_free(flags->brokers);
    g_free(flags->jobs);
    g_free(flags->log_level);
    g_free(flags->log_format);
    g_strfreev(flags->sets);
    g_free(flags->token);
    g_free(flags->command_queue);
    g_free(flags);
}

static const char *flag_or_environment(const char *flag, const char *variable) {
    const char *value = getenv(variable);
    return flag ? flag : value && *value ? value : NULL;
}

static errand_status apply_assignment(errand_config *config, const char *assignment) {
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    if (g_strv_length(parts) != 2)
        return errand_fail(ERRAND_INVALID, "--set needs KEY=VALUE, such as --set keep=1d");
    return errand_config_set(config, g_strstrip(parts[0]), parts[1]);
}

static errand_status apply_flags(errand_config *config, const struct cli_sources *flags) {
    const struct {
        const char *key, *value;
    } named[] = {
        {"mode", flags->mode},
        {"db", flags->db},
        {"kafka.brokers", flags->brokers},
        {"executors.default.core-pool-size", flags->jobs},
        {"executors.default.max-pool-size", flags->jobs},
    };
    errand_status status = ERRAND_OK;
    for (char **set = flags->sets; status == ERRAND_OK && set && *set; set++)
        status = apply_assignment(config, *set);
    for (size_t i = 0; status == ERRAND_OK && i < G_N_ELEMENTS(named); i++)
        if (named[i].value)
            status = errand_config_set(config, named[i].key, named[i].value);
    return status;
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static const char *config_path(const struct cli_sources *flags) {
    const char *path = flag_or_environment(flags->config, "ERRAND_CONFIG");
    if (path)
        return path;
    return exists("errand.yaml") ? "errand.yaml" : exists("errand.yml") ? "errand.yml" : NULL;
}

/* Without these warnings, jobs would go to a new SQLite file and nobody would know why. */
static void warn_of_what_is_ignored(const struct cli *cli) {
    static const char *const other_names[] = {
        "errand.yml",      "Errand.yaml", "errand.YAML", ".errand.yaml", "errands.yaml",
        "errand.yaml.txt", "errand.json", "errand.toml", "errand.conf",  "errand.properties"};
    bool is_named = flag_or_environment(cli->sources->config, "ERRAND_CONFIG");
    /* Beside a file that is read, only the other usual name is likely to be a mistake. */
    size_t count = is_named ? 0 : !cli->config_path ? G_N_ELEMENTS(other_names) : 1;
    for (size_t i = 0; i < count; i++)
        if (g_strcmp0(cli->config_path, other_names[i]) != 0 && exists(other_names[i]))
            log_message(ERRAND_LEVEL_WARNING, "config",
                        "%s is not read: the config is errand.yaml, or what --config names",
                        other_names[i]);
    if (cli->sources->brokers && !flag_or_environment(cli->sources->mode, "ERRAND_MODE") &&
        cli_mode_is(cli, "sqlite"))
        log_message(ERRAND_LEVEL_WARNING, "config",
                    "--brokers has no effect in sqlite mode; add --mode kafka");
}

/* `path` may be NULL. */
static errand_status read_sources(errand_config *config, const char *path,
                                  const struct cli_sources *sources) {
    errand_config_listen(config, log_level(), log_event, NULL);
    errand_status status = ERRAND_OK;
    if (sources->token)
        status = errand_config_set_variable(config, TOKEN_VARIABLE, sources->token);
    if (status == ERRAND_OK && path)
        status = errand_config_load(config, path);
    if (status == ERRAND_OK)
        status = errand_config_load_environment(config);
    return status == ERRAND_OK ? apply_flags(config, sources) : status;
}

errand_status sources_apply(struct cli *cli) {
    struct cli_sources *flags = cli->sources;
    errand_status status =
        log_configure(flag_or_environment(flags->log_level, "ERRAND_LOG_LEVEL"),
                      flag_or_environment(flags->log_format, "ERRAND_LOG_FORMAT"));
    if (status != ERRAND_OK)
        return status;
    int64_t jobs = 0;
    if (flags->jobs && parse_integer(flags->jobs, 1, JOBS_MAX, &jobs) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "-j: %s", errand_last_error());
    cli->jobs = (int)jobs;
    cli->json = flags->json;

    flags->token = g_strdup(getenv(TOKEN_VARIABLE));
    unsetenv(TOKEN_VARIABLE); /* handlers inherit the environment */
    cli->config_path = g_strdup(config_path(flags));
    cli->config = errand_config_create();
    status = read_sources(cli->config, cli->config_path, flags);
    if (status == ERRAND_OK)
        warn_of_what_is_ignored(cli);
    return status;
}

static errand_status add_command(errand_config *config, const struct cli *cli) {
    const char *queue = cli->sources->command_queue;
    g_autofree char *command_key = g_strdup_printf("handlers.%s.command", queue);
    g_autofree char *queue_key = g_strdup_printf("handlers.%s.queue", queue);
    g_autofree char *executor_key = g_strdup_printf("handlers.%s.executor", queue);
    g_autofree char *attempts_key = g_strdup_printf("handlers.%s.max-attempts", queue);
    const char *configured = errand_config_get(config, queue_key);
    if (configured && strcmp(configured, queue) != 0)
        return errand_fail(ERRAND_INVALID,
                           "the command would be the handler \"%s\", which the config gives the "
                           "queue \"%s\"",
                           queue, configured);
    errand_status status =
        errand_config_set_list(config, command_key, (const char *const *)cli->command);
    if (status == ERRAND_OK && cli->jobs > 0)
        status = errand_config_set(config, executor_key, "default");
    if (status == ERRAND_OK && !errand_config_get(config, attempts_key))
        status = errand_config_set(config, attempts_key, COMMAND_ATTEMPTS);
    return status;
}

errand_status cli_add_command(struct cli *cli, const char *queue) {
    g_free(cli->sources->command_queue);
    cli->sources->command_queue = g_strdup(queue);
    return add_command(cli->config, cli);
}

errand_status cli_reload_config(const struct cli *cli, errand_config **out) {
    /* A file that has gone is an error, and not a config with nothing in it. */
    const char *path = cli->config_path ? cli->config_path : config_path(cli->sources);
    if (path && exists(path) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return errand_fail(ERRAND_INVALID, "%s is not a file, so it cannot be read again", path);
    errand_config *config = errand_config_create();
    errand_status status = read_sources(config, path, cli->sources);
    if (status == ERRAND_OK && cli->sources->command_queue)
        status = add_command(config, cli);
    if (status == ERRAND_OK)
        *out = config;
    else
        errand_config_destroy(config);
    return status;
}
