#include "api/envelope.h"

#include <inttypes.h>
#include <string.h>

enum { VERSION, ID, QUEUE, DUE, FIELDS };

errand_request envelope_wrap(const errand_request *request, const errand_id *id, int64_t now_ms,
                             GStringChunk *strings) {
    g_autoptr(GString) envelope = g_string_new(NULL);
    g_string_printf(envelope, "1 %s %s %" PRId64 "\n", id->text, request->queue,
                    request_due_ms(request, now_ms));
    if (request->size > 0)
        g_string_append_len(envelope, request->payload, (gssize)request->size);
    g_autofree char *key = request->key ? g_strjoin(" ", request->queue, request->key, NULL) : NULL;
    return (errand_request){
        .queue = OUTBOX_QUEUE,
        .payload = g_string_chunk_insert_len(strings, envelope->str, (gssize)envelope->len),
        .size = envelope->len,
        .key = key ? g_string_chunk_insert(strings, key) : NULL,
        .traceparent = request->traceparent,
        .tracestate = request->tracestate,
    };
}

bool envelope_unwrap(const errand_job *job, GStringChunk *strings, errand_request *request,
                     errand_id *id) {
    const char *end = memchr(job->submitted.payload, '\n', job->submitted.size);
    const char *key = job->submitted.key ? strchr(job->submitted.key, ' ') : NULL;
    if (!end || (job->submitted.key && !key))
        return false;
    g_autofree char *line = g_strndup(job->submitted.payload, end - job->submitted.payload);
    g_auto(GStrv) fields = g_strsplit(line, " ", FIELDS);
    if (g_strv_length(fields) != FIELDS || strcmp(fields[VERSION], "1") != 0)
        return false;
    g_strlcpy(id->text, fields[ID], sizeof id->text);
    *request = (errand_request){.queue = g_string_chunk_insert_const(strings, fields[QUEUE]),
                                .payload = end + 1,
                                .size = job->submitted.size - (end + 1 - job->submitted.payload),
                                .key = key ? key + 1 : NULL,
                                .at_ms = g_ascii_strtoll(fields[DUE], NULL, 10),
                                .traceparent = job->submitted.traceparent,
                                .tracestate = job->submitted.tracestate};
    return true;
}
