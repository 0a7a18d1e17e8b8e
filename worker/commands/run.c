/* The default command: be a worker. */
#include "commands/command.h"

#include "cli/interrupt.h"
#include "cli/log.h"
#include "commands/reloader.h"
#include "http/server.h"
#include "text/parse.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
    char **handlers;
    char *queue;
    gboolean until_empty;
    char *http;
    char **http_hosts;
} flags;

static const char *http_address(const struct cli *cli) {
    return flags.http ? flags.http : errand_config_get(cli->config, "http.address");
}

/* A handler that names no code holds the settings of a function in an application. */
static bool any_names_code(const json_t *handlers) {
    for (size_t i = 0; i < json_array_size(handlers); i++)
        if (!g_str_equal(member_text(json_array_get(handlers, i), "kind"), "function"))
            return true;
    return false;
}

/* Before the store is opened, so that running the program in the wrong folder creates nothing. */
static errand_status check_config(const struct cli *cli) {
    json_auto_t *report = NULL;
    errand_status status = operation_check(cli->config, &report);
    if (status != ERRAND_OK)
        return status;
    const json_t *warnings = json_object_get(report, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        log_message(ERRAND_LEVEL_WARNING, "config", "%s",
                    json_string_value(json_array_get(warnings, i)));

    bool relays = false;
    const char *outbox = errand_config_get(cli->config, "kafka.outbox");
    if (outbox && cli_mode_is(cli, "kafka"))
        parse_boolean(outbox, &relays);
    bool has_source = http_address(cli) || json_array_size(json_object_get(report, "schedules"));
    if (!any_names_code(json_object_get(report, "handlers")) && !has_source && !relays)
        return errand_fail(ERRAND_INVALID,
                           "there is nothing to run: put handlers with a command, process, url or "
                           "plugin in errand.yaml, or use --queue QUEUE -- COMMAND; see --help");
    if (cli_mode_is(cli, "memory") && !has_source && !flags.until_empty)
        return errand_fail(ERRAND_INVALID,
                           "in memory mode jobs reach a worker only over --http or from schedules; "
                           "errand-producer runs its own jobs");
    return ERRAND_OK;
}

static errand_status configure(struct cli *cli) {
    if (cli->command && !flags.queue)
        return errand_fail(ERRAND_INVALID, "a command after -- needs --queue QUEUE");
    if (flags.queue && !cli->command)
        return errand_fail(ERRAND_INVALID, "--queue needs a command after --; to choose among the "
                                           "configured handlers, use --handler");
    if (flags.http_hosts && !http_address(cli))
        return errand_fail(ERRAND_INVALID, "--http-host needs --http");
    errand_status status = cli->command ? cli_add_command(cli, flags.queue) : ERRAND_OK;
    return status == ERRAND_OK ? check_config(cli) : status;
}

static errand_status register_handlers(errand *e) {
    if (!flags.handlers && !flags.queue)
        return errand_register_configured(e, NULL);
    errand_status status = flags.queue ? errand_register_configured(e, flags.queue) : ERRAND_OK;
    for (char **name = flags.handlers; name && *name && status == ERRAND_OK; name++)
        status = errand_register_configured(e, *name);
    return status;
}

/* The usual soft limit of 1,024 would not hold the connections or pipes of a large executor. */
static void raise_descriptor_limit(void) {
    enum { WANTED = 65536 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= WANTED)
        return;
    limit.rlim_cur = MIN(limit.rlim_max, WANTED);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static errand_status work(const struct cli *cli, errand *e, struct server *server,
                          errand_config **reloaded) {
    struct reloader *reloader = NULL;
    errand_status status = register_handlers(e);
    raise_descriptor_limit(); /* only now, so that the handlers' programs inherit the old one */
    if (status == ERRAND_OK)
        status = errand_start(e);
    if (status == ERRAND_OK && server)
        status = server_start(server, e);
    if (status == ERRAND_OK)
        status = reloader_start(cli, e, server, check_config, &reloader);
    if (status != ERRAND_OK)
        return status;
    log_message(ERRAND_LEVEL_INFO, "started", "errand %s in %s mode", errand_version(),
                errand_config_get(cli->config, "mode"));
    status = flags.until_empty ? errand_run_until_empty(e) : errand_run(e);
    *reloaded = reloader_stop(reloader);
    if (status == ERRAND_OK && interrupt_check() != ERRAND_OK)
        log_message(ERRAND_LEVEL_INFO, "stopping",
                    "waiting for running jobs; a second signal stops at once");
    return status;
}

/* Jobs that were cut short are safe in a store. In memory they are lost, which is a failure. */
static errand_status close_worker(const struct cli *cli, errand *e) {
    errand_status status = errand_close(e);
    if (status != ERRAND_TIMED_OUT || cli_mode_is(cli, "memory"))
        return status;
    log_message(ERRAND_LEVEL_WARNING, "stopping", "%s", errand_last_error());
    return ERRAND_OK;
}

static errand_status serve(const struct cli *cli, struct server *server, errand_config **reloaded) {
    errand *e = NULL;
    errand_status status = errand_open(cli->config, &e);
    if (status != ERRAND_OK)
        return status;
    status = interrupt_install(e);
    if (status == ERRAND_OK)
        status = work(cli, e, server, reloaded);
    g_autofree char *why = g_strdup(errand_last_error());
    interrupt_detach();
    if (server && server_drain(server) != ERRAND_OK)
        _exit(cli_exit_status(ERRAND_TIMED_OUT)); /* `e` is in use, and cannot be closed */
    errand_status closed = close_worker(cli, e);
    return status == ERRAND_OK ? closed : errand_fail(status, "%s", why);
}

static errand_status run(struct invocation *invocation) {
    struct cli *cli = &invocation->cli;
    struct server *server = NULL;
    errand_config *reloaded = NULL;
    reloader_catch_signal();
    /* Log rotation sends these out of habit, and they would end the worker as a crash does. */
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
    errand_status status = configure(cli);
    /* Finished jobs are kept where the thread that took them in allocated them. With an arena for
     * each such thread, every one would in turn grow to hold them all. */
    if (status == ERRAND_OK && cli_mode_is(cli, "memory"))
        mallopt(M_ARENA_MAX, 1);
    if (status == ERRAND_OK && http_address(cli))
        status = server_create(cli->config, http_address(cli), flags.http_hosts, &server);
    if (status == ERRAND_OK)
        status = serve(cli, server, &reloaded);
    server_destroy(server);
    errand_config_destroy(reloaded);
    return status;
}

static const GOptionEntry entries[] = {
    {"handler", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.handlers,
     "Run only this configured handler (repeatable)", "NAME"},
    {"queue", 0, 0, G_OPTION_ARG_FILENAME, &flags.queue,
     "Run the command after -- for each job of this queue", "QUEUE"},
    {"until-empty", 0, 0, G_OPTION_ARG_NONE, &flags.until_empty,
     "Exit once nothing is ready, running or to be retried within a minute", NULL},
    {"http", 0, 0, G_OPTION_ARG_FILENAME, &flags.http,
     "Serve the job API, the dashboard and metrics", "[HOST:]PORT"},
    {"http-host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.http_hosts,
     "Also answer to this host name (repeatable)", "NAME"},
    {0},
};

const struct command run_command = {
    .spec.usage = "[COMMAND | --queue QUEUE -- PROGRAM...]",
    .spec.summary = "Without a command, runs every configured handler until SIGTERM.\nSIGHUP "
                    "reloads the configuration.\n\n"
                    "Commands, each with its own --help:\n"
                    "  status    count each handler's jobs, and list the workers\n"
                    "  list      list jobs, or the errors of dead ones\n"
                    "  show      show a job, its attempts, and why it is not running\n"
                    "  retry     run dead jobs again\n"
                    "  cancel    cancel unfinished jobs\n"
                    "  delete    remove jobs\n"
                    "  pause     stop starting a handler's jobs\n"
                    "  resume    undo a pause\n"
                    "  replay    run a handler's finished jobs again\n"
                    "  forget    drop a retired handler\n"
                    "  backup    copy the SQLite store to a file, while it is in use\n"
                    "  restore   put such a copy back\n"
                    "  check     check the configuration",
    .spec.examples = "  errand-worker --http 127.0.0.1:8080\n"
                     "  errand-worker --handler mail --until-empty\n"
                     "  errand-worker --queue resize -j 8 -- ./resize.sh {}",
    .spec.entries = entries,
    .spec.runs_handlers = true,
    .run = run,
};
