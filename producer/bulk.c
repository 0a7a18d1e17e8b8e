#include "bulk.h"

#include "cli/interrupt.h"
#include "cli/log.h"
#include "progress.h"

#include <inttypes.h>
#include <string.h>

/* A pipe's rows wait this long at most for others to share their sync. */
enum {
    GATHER_US = 20000,
    LULL_MS = 1,
};

/* A pipe that is being checked is taken for a stream once it gives too little in a second, or more
 * than a temporary file should hold. */
enum {
    SLOW_MS = 1000,
    SLOW_BYTES = 64 * 1024,
    KEPT_BYTES_MAX = 1 << 30,
};

/* One reading of the input. */
struct pass {
    const struct options *options;
    struct source *source;
    struct sender *sender;
    bool submits, was_checked;

    int64_t rows;
    int64_t flushed_us;
    int64_t waited_us, waited_since_bytes; /* for a pipe that is being checked */
    bool is_stream;
    bool blames_input; /* the failure, if there is one, lies in the row being read */
};

static const char *input_name(const struct options *options) {
    return strcmp(options->flags.from, "-") == 0 ? "standard input" : options->flags.from;
}

static errand_status take_row(const struct row *row, void *context) {
    struct pass *pass = context;
    if (++pass->rows <= pass->options->skip)
        return ERRAND_OK;
    errand_status status = sender_check(pass->sender, row);
    if (status != ERRAND_OK || !pass->submits)
        return status;
    status = interrupt_check();
    if (status == ERRAND_OK)
        status = sender_add(pass->sender, row);
    pass->blames_input = status == ERRAND_OK;
    return status;
}

static void log_note(int64_t line, const char *text, void *context) {
    const struct pass *pass = context;
    if (!pass->submits)
        return;
    progress_clear();
    log_message(ERRAND_LEVEL_INFO, "input", "%s: line %" PRId64 ": %s", input_name(pass->options),
                line, text);
}

static errand_status flush(struct pass *pass) {
    errand_status status = sender_flush(pass->sender);
    pass->flushed_us = g_get_monotonic_time();
    pass->blames_input &= status == ERRAND_OK;
    return status;
}

/* Submits what a slow pipe has given so far, and waits for more. */
static errand_status await_input(struct pass *pass, struct reader *reader) {
    int fd = source_fd(pass->source);
    errand_status status = ERRAND_OK;
    if (fd >= 0 &&
        (!interrupt_poll(fd, LULL_MS) || g_get_monotonic_time() - pass->flushed_us > GATHER_US)) {
        status = pass->submits ? reader_pause(reader) : ERRAND_OK;
        if (status == ERRAND_OK)
            status = flush(pass);
        if (status == ERRAND_OK)
            interrupt_poll(fd, -1);
    }
    if (status == ERRAND_OK && (status = interrupt_check()) != ERRAND_OK)
        pass->blames_input = false;
    return status;
}

/* Only time spent waiting for the pipe counts, and none before its first byte. */
static bool turns_out_a_stream(struct pass *pass) {
    int fd = source_fd(pass->source);
    int64_t bytes = source_bytes_read(pass->source);
    if (fd < 0 || bytes == 0)
        return false;
    if (bytes >= pass->waited_since_bytes + SLOW_BYTES) {
        pass->waited_since_bytes = bytes;
        pass->waited_us = 0;
    }
    int64_t before_us = g_get_monotonic_time();
    bool has_more = interrupt_poll(fd, (int)MAX(SLOW_MS - pass->waited_us / 1000, 0));
    pass->waited_us += g_get_monotonic_time() - before_us;
    return !has_more || bytes > KEPT_BYTES_MAX;
}

static errand_status read_chunk(struct pass *pass, struct reader *reader) {
    const char *text = NULL;
    size_t size = 0;
    errand_status status = await_input(pass, reader);
    if (status == ERRAND_OK)
        status = source_read(pass->source, &text, &size);
    if (status == ERRAND_OK)
        status = reader_feed(reader, text, size);
    progress_show(pass->submits ? "submitting" : "checking", pass->rows,
                  source_fraction_read(pass->source));
    return status;
}

static errand_status run_pass(struct pass *pass) {
    struct reader *reader =
        reader_create(&pass->options->reader, (struct row_sink){take_row, log_note, pass,
                                                                !pass->submits, pass->was_checked});
    pass->blames_input = true;
    pass->flushed_us = g_get_monotonic_time();
    errand_status status = ERRAND_OK;
    while (status == ERRAND_OK && !source_has_ended(pass->source) &&
           !(pass->is_stream = !pass->submits && turns_out_a_stream(pass)))
        status = read_chunk(pass, reader);
    if (status == ERRAND_OK && !pass->is_stream)
        status = reader_end(reader);
    progress_clear();

    g_autofree char *bad_row = NULL;
    if (status != ERRAND_OK && pass->blames_input)
        bad_row = g_strdup_printf("%s: line %" PRId64 ": %s", input_name(pass->options),
                                  reader_line(reader), errand_last_error());
    reader_destroy(reader);

    /* The rows before a bad one go in too, so that where to go on does not depend on timing. */
    errand_status flushed = status == ERRAND_OK || bad_row ? flush(pass) : ERRAND_OK;
    if (flushed != ERRAND_OK)
        return flushed;
    return bad_row ? errand_fail(status, "%s", bad_row) : status;
}

static errand_status explain(errand_status status, const struct options *options,
                             struct sent sent) {
    g_autoptr(GString) text = g_string_new(errand_last_error());
    if (sent.rows == 0 && sent.beyond_gap == 0) /* a store that failed may have kept some */
        g_string_append(text, sent.has_failed && status == ERRAND_UNAVAILABLE
                                  ? " (no row got an id)"
                                  : " (nothing was submitted)");
    if (sent.rows > 0)
        g_string_append_printf(text,
                               "; %" PRId64 " %s submitted, the last from line %" PRId64
                               "; to go on without duplicates, give the same input again with "
                               "--skip %" PRId64,
                               sent.rows, sent.rows == 1 ? "row was" : "rows were", sent.last_line,
                               options->skip + sent.rows);
    if (sent.beyond_gap > 0)
        g_string_append_printf(
            text, "; leave out the %" PRId64 " later lines listed above, which were submitted too",
            sent.beyond_gap);
    if (sent.has_failed && sent.rows + sent.beyond_gap > 0 && cli_mode_is(&options->cli, "kafka"))
        g_string_append(text, "; a row that the broker did not answer for may have arrived");
    if (sent.rows > 0 && options->flags.then)
        g_string_append(text, "; no --then job follows these rows");
    return errand_fail(status, "%s", text->str);
}

/* A doubt about a table or a document may show only at its end. Lines stand alone. */
static errand_status check_first(struct pass pass, bool *was_checked) {
    enum format format = pass.options->reader.format;
    if (!source_is_regular(pass.source) && (format == FORMAT_LINES || format == FORMAT_JSONL))
        return ERRAND_OK;
    source_keep(pass.source);
    errand_status status = run_pass(&pass);
    if (status == ERRAND_OK && pass.is_stream)
        log_message(ERRAND_LEVEL_INFO, "input",
                    "%s has not ended, so its rows are submitted as they come",
                    input_name(pass.options));
    *was_checked = !pass.is_stream;
    return status == ERRAND_OK ? source_rewind(pass.source) : status;
}

errand_status bulk_submit(const struct options *options, struct source *source,
                          struct sender *sender) {
    struct pass pass = {options, source, .sender = sender};
    errand_status status = check_first(pass, &pass.was_checked);
    pass.submits = true;
    if (status == ERRAND_OK)
        status = run_pass(&pass);
    if (status == ERRAND_OK && pass.rows < options->skip)
        status = errand_fail(ERRAND_INVALID, "--skip is past the end: %s has %" PRId64 " rows",
                             input_name(options), pass.rows);
    struct sent sent = sender_sent(sender);
    if (sent.absorbed > 0)
        log_message(ERRAND_LEVEL_INFO, "absorbed",
                    "%" PRId64 " of %" PRId64
                    " rows made no new job, as one with the same unique key was waiting",
                    sent.absorbed, sent.rows);
    if (status != ERRAND_OK)
        return explain(status, options, sent);
    if (pass.rows == 0)
        log_message(ERRAND_LEVEL_WARNING, "empty", "%s has no rows", input_name(options));
    return ERRAND_OK;
}
