/* Submitting a job for each line or row of a body, which is read as the producer reads a file. */
#include "http/routes.h"
#include "http/submission.h"
#include "input/reader.h"

#include <inttypes.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct batch {
    errand *e;
    errand_request shared;
    struct reader_options reader;
    const char *then;

    GArray *requests;
    GStringChunk *strings; /* what they point to */
    size_t bytes;
    json_t *notes; /* on what was left out */
};

static errand_status set_option(void *target, const char *name, const char *value) {
    struct batch *batch = target;
    if (g_strv_contains((const char *const[]){READER_OPTIONS, NULL}, name))
        return reader_options_set(&batch->reader, name, value);
    if (!g_str_equal(name, "then"))
        return submission_set(&batch->shared, name, value);
    batch->then = value;
    return ERRAND_OK;
}

static bool has_type(const struct exchange *exchange, const char *type) {
    const char *given = exchange_header(exchange, "Content-Type");
    return given && g_ascii_strncasecmp(given, type, strlen(type)) == 0 &&
           strchr("; ", given[strlen(type)]);
}

static errand_status choose_format(const struct exchange *exchange, struct batch *batch) {
    const char *coding = exchange_header(exchange, "Content-Encoding");
    if (has_type(exchange, "multipart/form-data") ||
        (coding && g_ascii_strcasecmp(coding, "identity") != 0))
        return errand_fail(ERRAND_INVALID,
                           "the body must be the file itself, not compressed and not "
                           "in a form; with curl, use --data-binary @FILE");
    if (!batch->reader.is_format_given &&
        (has_type(exchange, "text/csv") || has_type(exchange, "text/tab-separated-values")))
        return errand_fail(ERRAND_INVALID,
                           "give format=csv or format=tsv for a JSON object per row, "
                           "or format=lines for each line as it is");
    if (batch->shared.key && batch->reader.field_names[FIELD_KEY])
        return errand_fail(ERRAND_INVALID, "give key or key-field, not both");
    return reader_options_complete(
        &batch->reader, has_type(exchange, "application/json") ? FORMAT_JSON : FORMAT_LINES);
}

static errand_status take_row(const struct row *row, void *context) {
    struct batch *batch = context;
    if (batch->requests->len == BATCH_JOBS_MAX)
        return errand_fail(ERRAND_TOO_LARGE, "a batch holds at most %d jobs", BATCH_JOBS_MAX);
    /* A table's names are repeated in each of its payloads. */
    if ((batch->bytes += row->size) > BATCH_BYTES_MAX)
        return errand_fail(ERRAND_TOO_LARGE, "a batch's payloads hold at most %d bytes",
                           BATCH_BYTES_MAX);
    errand_request request = batch->shared;
    request.payload = g_string_chunk_insert_len(batch->strings, row->payload, (gssize)row->size);
    request.size = row->size;
    if (row->fields[FIELD_KEY])
        request.key = g_string_chunk_insert(batch->strings, row->fields[FIELD_KEY]);
    if (row->fields[FIELD_UNIQUE])
        request.unique = g_string_chunk_insert(batch->strings, row->fields[FIELD_UNIQUE]);
    g_array_append_val(batch->requests, request);
    return errand_validate_request(batch->e, &request);
}

static void take_note(int64_t line, const char *text, void *context) {
    const struct batch *batch = context;
    g_autofree char *note = g_strdup_printf("line %" PRId64 ": %s", line, text);
    if (json_array_size(batch->notes) < BATCH_JOBS_MAX)
        json_array_append_new(batch->notes, value_text(note));
}

static errand_status read_body(struct batch *batch, const GString *body) {
    size_t start = g_str_has_prefix(body->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    if (batch->reader.format != FORMAT_LINES && !g_utf8_validate_len(body->str, body->len, NULL))
        return errand_fail(ERRAND_INVALID, "the body is not UTF-8 text");
    struct reader *reader =
        reader_create(&batch->reader, (struct row_sink){take_row, take_note, .context = batch});
    errand_status status = reader_feed(reader, body->str + start, body->len - start);
    if (status == ERRAND_OK)
        status = reader_end(reader);
    if (status != ERRAND_OK)
        status = errand_fail(
            status == ERRAND_FAILED ? ERRAND_INVALID : status, "line %" PRId64 ": %s%s",
            reader_line(reader), errand_last_error(),
            strstr(errand_last_error(), " --") ? " (in the URL, --NAME VALUE is NAME=VALUE)" : "");
    reader_destroy(reader);
    if (status == ERRAND_OK && batch->requests->len == 0)
        return errand_fail(ERRAND_INVALID, "the body has no lines or rows");
    return status;
}

static errand_status submit_group(errand *e, const char *then, errand_request *requests,
                                  size_t count, errand_id *ids) {
    errand_group *group = NULL;
    errand_status status = errand_group_open(e, then, &group);
    if (status != ERRAND_OK)
        return status;
    for (size_t i = 0; i < count; i++)
        requests[i].group = group;
    status = errand_submit_many(e, requests, count, ids);
    if (status == ERRAND_OK)
        return errand_group_close(e, group);
    g_autofree char *why = g_strdup(errand_last_error());
    errand_group_abandon(e, group);
    return errand_fail(status, "%s", why);
}

/* After a failure the ids still matter: they tell the client which lines not to send again. */
static void submit_and_answer(struct exchange *exchange, const struct batch *batch) {
    errand_request *requests = (errand_request *)batch->requests->data;
    size_t count = batch->requests->len;
    g_autofree errand_id *ids = g_new0(errand_id, count);
    g_autofree bool *absorbed = g_new0(bool, count);
    for (size_t i = 0; i < count; i++)
        requests[i].absorbed = &absorbed[i];
    errand_status status = batch->then ? submit_group(batch->e, batch->then, requests, count, ids)
                                       : errand_submit_many(batch->e, requests, count, ids);

    json_t *list = json_array();
    json_auto_t *flags = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, value_text(*ids[i].text ? ids[i].text : NULL));
        json_array_append_new(flags, json_boolean(absorbed[i]));
    }
    json_t *body = json_pack("{s:o}", "ids", list);
    if (status != ERRAND_OK)
        json_object_set_new(body, "error", value_text(errand_last_error()));
    if (status == ERRAND_OK && batch->reader.field_names[FIELD_UNIQUE])
        json_object_set(body, "absorbed", flags);
    if (status == ERRAND_OK && json_array_size(batch->notes) > 0)
        json_object_set(body, "notes", batch->notes);
    exchange_send_json(exchange, status == ERRAND_OK ? MHD_HTTP_ACCEPTED : http_code_for(status),
                       body);
}

errand_status serve_batch(struct exchange *exchange) {
    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(errand_request));
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    json_auto_t *notes = json_array();
    struct batch batch = {exchange->service->errand, submission_request(exchange),
                          .requests = requests, .strings = strings, .notes = notes};
    errand_status status = exchange_parameters(exchange, set_option, &batch);
    if (status == ERRAND_OK)
        status = choose_format(exchange, &batch);
    if (status == ERRAND_OK)
        status = read_body(&batch, exchange->body);
    if (status == ERRAND_OK)
        submit_and_answer(exchange, &batch);
    return status;
}
