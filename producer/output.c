#include "output.h"

#include "cli/jobs.h"
#include "progress.h"
#include "text/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_terminal;

errand_status output_init(void) {
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
        return errand_fail(ERRAND_UNAVAILABLE, "standard output is closed");
    is_terminal = isatty(STDOUT_FILENO);
    return ERRAND_OK;
}

static void open_object(GString *out, const struct options *options,
                        const struct receipt *receipt) {
    g_string_append(out, "{\"id\":");
    format_json_string(out, receipt->id.text, -1);
    if (options->flags.unique || options->flags.unique_field)
        g_string_append(out, receipt->absorbed ? ",\"absorbed\":true" : ",\"absorbed\":false");
}

void output_id(GString *out, const struct options *options, const struct receipt *receipt) {
    if (options->cli.json) {
        open_object(out, options, receipt);
        g_string_append_c(out, '}');
    } else {
        g_string_append(out, receipt->id.text);
    }
    g_string_append_c(out, '\n');
}

static void append_for_terminal(GString *out, errand_result text) {
    for (const char *line = text.data, *end = line + text.size; line < end;) {
        const char *newline = memchr(line, '\n', end - line);
        const char *stop = newline ? newline : end;
        g_autofree char *safe = format_safe(line, stop - line, 0);
        g_string_append_printf(out, "%s\n", safe);
        line = stop + 1;
    }
}

void output_outcome(GString *out, const struct options *options, const struct receipt *receipt,
                    errand_status status, errand_result text) {
    if (options->cli.json) {
        open_object(out, options, receipt);
        g_string_append(out, ",\"state\":");
        format_json_string(out, outcome_name(status), -1);
        if (status == ERRAND_TOO_LARGE)
            g_string_append(out, ",\"result_dropped\":true");
        if (status == ERRAND_OK)
            format_json_bytes(out, "result", text.data, text.size);
        else
            format_json_string(g_string_append(out, ",\"error\":"), text.data, (gssize)text.size);
        g_string_append(out, "}\n");
        return;
    }
    size_t start = out->len;
    if (status == ERRAND_OK && is_terminal)
        append_for_terminal(out, text);
    else if (status == ERRAND_OK)
        g_string_append_len(out, text.data, (gssize)text.size);

    /* Every row gets a line, so that the two can be matched. A lone result stays as it is. */
    if (options->flags.from && (out->len == start || out->str[out->len - 1] != '\n'))
        g_string_append_c(out, '\n');
}

errand_status output_flush(GString *out) {
    if (is_terminal)
        progress_clear();
    size_t size = out->len;
    size_t written = fwrite(out->str, 1, size, stdout);
    g_string_truncate(out, 0);
    if (written < size)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot write to standard output: %s",
                           strerror(errno));
    return cli_flush();
}

errand_status output_refuse_failures(uint64_t failed, uint64_t total) {
    if (total == 1)
        return errand_fail(ERRAND_FAILED, "the job did not succeed");
    return errand_fail(ERRAND_FAILED, "%" PRIu64 " of %" PRIu64 " jobs did not succeed", failed,
                       total);
}
