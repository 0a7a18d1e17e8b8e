#include "options.h"

#include "cli/jobs.h"
#include "text/parse.h"
#include "text/trace.h"

#include <string.h>

static const char summary[] = "Submits jobs, and prints each one's id once it is safe.\n"
                              "A PAYLOAD or FILE of \"-\" is standard input.";

static const char examples[] =
    "Examples:\n"
    "  errand-producer resize photo.jpg\n"
    "  errand-producer mail '{\"to\": \"kim@example.com\"}' --delay 10m\n"
    "  errand-producer orders --from orders.csv --key-field customer --then report\n"
    "  ls *.jpg | errand-producer resize --from - --wait --mode memory -j 4 -- ./resize.sh {}\n"
    "\n"
    "Exit status: 0 success, 1 a job was refused or died, 2 wrong usage or configuration.\n";

/* GOption gives this callback no context of ours. */
static char **wait_flag;

static gboolean take_wait(const char *name, const char *value, void *data, GError **error) {
    (void)name, (void)data, (void)error;
    g_free(*wait_flag);
    *wait_flag = g_strdup(value ? value : "");
    return TRUE;
}

static errand_status parse_flags(struct options *options, int argc, char **argv) {
    struct flags *flags = &options->flags;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"from", 0, 0, text, &flags->from, "A job per line, row or array element", "FILE"},
        {"key", 0, 0, text, &flags->key, "Jobs with one key run one at a time, in order", "KEY"},
        {"key-field", 0, 0, text, &flags->key_field, "Take the key from this field", "NAME"},
        {"delay", 0, 0, text, &flags->delay, "Not before this long from now: 10s, 2h", "DURATION"},
        {"at", 0, 0, text, &flags->at, "Not before 2030-01-31T09:00:00+09:00", "TIME"},
        {"priority", 0, 0, text, &flags->priority, "Higher runs first (default: 0)", "N"},
        {"unique", 0, 0, text, &flags->unique, "Such a job that has not started absorbs this one",
         "KEY"},
        {"unique-field", 0, 0, text, &flags->unique_field, "Take that from this field", "NAME"},
        {"then", 0, 0, text, &flags->then, "Submit one job there when all have finished", "QUEUE"},
        {"wait", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, (void *)take_wait,
         "Print results instead of ids", "[HANDLER]"},
        {"outbox", 0, 0, G_OPTION_ARG_NONE, &flags->outbox,
         "Kafka: store in --db, for a worker to relay", NULL},
        {"traceparent", 0, 0, text, &flags->traceparent,
         "W3C trace context to pass on (default: $TRACEPARENT)", "VALUE"},
        {"tracestate", 0, 0, text, &flags->tracestate, "Goes with it (default: $TRACESTATE)",
         "VALUE"},
        {"format", 0, 0, text, &flags->format,
         "lines, jsonl, json, csv or tsv (default: by file name)", "FORMAT"},
        {"encoding", 0, 0, text, &flags->encoding, "CP949, UTF-16, ... (default: UTF-8)", "NAME"},
        {"rows-in", 0, 0, text, &flags->rows_in, "The JSON member that lists the jobs", "NAME"},
        {"delimiter", 0, 0, text, &flags->delimiter, "Between cells (default: , ; | or tab)",
         "CHAR"},
        {"header-line", 0, 0, text, &flags->header_line, "The line with the column names", "N"},
        {"columns", 0, 0, text, &flags->columns, "Name the columns yourself", "A,B,C"},
        {"quotes", 0, 0, text, &flags->quotes, "doubled, backslash or none", "STYLE"},
        {"odd-rows", 0, 0, text, &flags->odd_rows, "keep or skip totals and notes", "CHOICE"},
        {"skip", 0, 0, text, &flags->skip, "Leave out the first N rows, to resume", "N"},
        {0},
    };
    wait_flag = &flags->wait;
    const struct cli_spec spec = {"QUEUE (PAYLOAD | --from FILE) [-- COMMAND...]", summary,
                                  examples, entries, .runs_handlers = true};
    return cli_init(&options->cli, &spec, argc, argv);
}

static const char *find_argument_misuse(const struct options *options) {
    const struct cli *cli = &options->cli;
    if (cli->argument_count == 0)
        return "name a queue: errand-producer QUEUE PAYLOAD; see --help";
    if (cli->argument_count > (options->flags.from ? 1 : 2) && !g_strcmp0(options->flags.wait, ""))
        return "there is an argument too many; to wait for one handler, write --wait=HANDLER, with "
               "the =";
    if (cli->argument_count > 1 && options->flags.from)
        return "give a payload or --from, not both; --from takes one file";
    if (cli->argument_count > 2)
        return "give one payload, in quotes if it holds spaces, or use --from for many";
    if (cli->argument_count == 1 && !options->flags.from)
        return "give a payload, \"-\" to read it from standard input, or --from FILE";
    if ((cli->command || cli->jobs) && !options->is_memory)
        return "-j and a command after \"--\" need memory mode; in the others errand-worker runs "
               "the handlers";
    if (options->flags.outbox && !cli_mode_is(cli, "kafka"))
        return "--outbox needs kafka mode";
    return NULL;
}

static const char *find_flag_misuse(const struct flags *flags) {
    int64_t ms;
    bool yes;
    if (flags->wait && (!parse_duration(flags->wait, &ms) || !parse_boolean(flags->wait, &yes)))
        return "--wait= takes a handler's name; --wait alone waits for as long as the job takes";
    if (flags->delay && flags->at)
        return "give --delay or --at, not both";
    if (flags->key && flags->key_field)
        return "give --key or --key-field, not both";
    if (flags->unique && flags->unique_field)
        return "give --unique or --unique-field, not both";
    if (flags->unique && flags->from)
        return "--unique would make all the rows one job; use --unique-field";
    if ((flags->key && !*flags->key) || (flags->unique && !*flags->unique))
        return "--key and --unique cannot be empty";
    if (!flags->from &&
        (flags->format || flags->encoding || flags->skip || flags->rows_in || flags->delimiter ||
         flags->header_line || flags->columns || flags->quotes || flags->odd_rows))
        return "the flags that say how to read a file need --from";
    return NULL;
}

/* A handler that submits thus continues its own job's trace. What is inherited is ignored if it is
 * invalid, while a flag is refused. */
static errand_status read_trace(const struct flags *flags, errand_request *request) {
    const char *inherited = g_getenv("TRACEPARENT");
    if (inherited && traceparent_fault(inherited))
        inherited = NULL;
    request->traceparent = flags->traceparent ? flags->traceparent : inherited;
    request->tracestate = flags->tracestate;
    if (flags->tracestate && !request->traceparent)
        return errand_fail(ERRAND_INVALID, "--tracestate needs --traceparent");
    if (!flags->tracestate && inherited && g_str_equal(request->traceparent, inherited))
        request->tracestate = g_getenv("TRACESTATE");
    return ERRAND_OK;
}

static errand_status read_request(struct options *options) {
    const struct flags *flags = &options->flags;
    errand_request *request = &options->request;
    *request = (errand_request){
        .queue = options->cli.arguments[0],
        .key = flags->key,
        .unique = flags->unique,
        .awaited = flags->wait != NULL,
        .wait_for_room = flags->from != NULL,
    };
    if ((flags->priority && request_set(request, "priority", flags->priority)) ||
        (flags->delay && request_set(request, "delay", flags->delay)) ||
        (flags->at && request_set(request, "at", flags->at)))
        return errand_fail(ERRAND_INVALID, "--%s", errand_last_error());
    return read_trace(flags, request);
}

static errand_status read_input_flags(struct options *options) {
    const struct flags *flags = &options->flags;
    struct reader_options *reader = &options->reader;
    static const char *const names[] = {READER_OPTIONS};
    const char *const texts[] = {flags->format,  flags->key_field, flags->unique_field,
                                 flags->rows_in, flags->delimiter, flags->header_line,
                                 flags->columns, flags->quotes,    flags->odd_rows};
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == G_N_ELEMENTS(texts));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (texts[i] && reader_options_set(reader, names[i], texts[i]) != ERRAND_OK)
            return errand_fail(ERRAND_INVALID, "--%s", errand_last_error());
    if (flags->skip && parse_integer(flags->skip, 0, G_MAXINT64, &options->skip))
        return errand_fail(ERRAND_INVALID, "--skip: %s", errand_last_error());
    errand_status status =
        reader_options_complete(reader, flags->from ? format_of_path(flags->from) : FORMAT_LINES);
    if (status == ERRAND_OK && reader->format != FORMAT_LINES &&
        !g_strcmp0(flags->encoding, "binary"))
        return errand_fail(ERRAND_INVALID, "--encoding binary is for plain lines only");
    return status;
}

errand_status options_init(struct options *options, int argc, char **argv) {
    *options = (struct options){0};
    errand_status status = parse_flags(options, argc, argv);
    if (status != ERRAND_OK)
        return status;
    const struct flags *flags = &options->flags;
    options->is_memory = cli_mode_is(&options->cli, "memory");
    const char *misuse = find_argument_misuse(options);
    if (misuse || (misuse = find_flag_misuse(flags)))
        return errand_fail(ERRAND_INVALID, "%s", misuse);

    options->payload = options->cli.arguments[1];
    options->awaited_handler = flags->wait && *flags->wait ? flags->wait : NULL;
    status = read_request(options);
    if (status == ERRAND_OK)
        status = read_input_flags(options);
    if (status == ERRAND_OK && flags->outbox)
        status = errand_config_set(options->cli.config, "kafka.outbox", "true");
    return status;
}

void options_finish(struct options *options) {
    struct flags *flags = &options->flags;
    char *texts[] = {flags->from,       flags->key,          flags->key_field,   flags->unique,
                     flags->delay,      flags->unique_field, flags->at,          flags->priority,
                     flags->then,       flags->traceparent,  flags->format,      flags->encoding,
                     flags->skip,       flags->delimiter,    flags->header_line, flags->wait,
                     flags->tracestate, flags->rows_in,      flags->columns,     flags->quotes,
                     flags->odd_rows};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    cli_finish(&options->cli);
}
