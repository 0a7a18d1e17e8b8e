#include "single.h"

#include "cli/interrupt.h"
#include "input/json.h"
#include "source.h"

#include <string.h>

/* Stops just past the limit, so that an endless input is refused like any long one. */
static errand_status read_standard_input(GString *payload) {
    struct source *source = NULL;
    errand_status status = source_create("-", "binary", &source);
    while (status == ERRAND_OK && !source_has_ended(source) && payload->len <= ERRAND_PAYLOAD_MAX) {
        const char *bytes = NULL;
        size_t size = 0;
        if (source_fd(source) >= 0)
            interrupt_poll(source_fd(source), -1);
        status = interrupt_check();
        if (status == ERRAND_OK && (status = source_read(source, &bytes, &size)) == ERRAND_OK)
            g_string_append_len(payload, bytes, (gssize)size);
    }
    source_destroy(source);
    return status;
}

errand_status single_submit(const struct options *options, struct sender *sender) {
    bool is_piped = strcmp(options->payload, "-") == 0;
    g_autoptr(GString) payload = g_string_new(is_piped ? "" : options->payload);
    errand_status status = is_piped ? read_standard_input(payload) : ERRAND_OK;

    struct row row = {.payload = payload->str, .size = payload->len};
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) unique = g_string_new(NULL);
    if (status == ERRAND_OK && options->reader.format == FORMAT_JSONL &&
        row.size <= ERRAND_PAYLOAD_MAX)
        status = json_scan(&row, options->reader.field_names, (GString *[]){key, unique});
    if (status == ERRAND_OK)
        status = sender_check(sender, &row);
    if (status == ERRAND_OK)
        status = sender_add(sender, &row);
    if (status == ERRAND_OK)
        status = sender_flush(sender);
    if (status != ERRAND_OK && sender_sent(sender).rows > 0)
        return errand_fail(status, "%s; the job was submitted", errand_last_error());
    return status;
}
