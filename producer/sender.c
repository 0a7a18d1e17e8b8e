#include "sender.h"

#include "cli/log.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

enum {
    BATCH_ROWS = 16384,
    BATCH_BYTES = 2 << 20,
    ROW_BYTES_MAX = ERRAND_PAYLOAD_MAX + FIELD_COUNT * (ERRAND_KEY_MAX + 1),
};

struct sender {
    errand *e;
    const struct options *options;
    errand_group *group;
    struct results *results;
    struct sent sent;
    GString *out;

    size_t count, used;
    errand_request requests[BATCH_ROWS];
    errand_id ids[BATCH_ROWS];
    bool absorbed[BATCH_ROWS];
    int64_t lines[BATCH_ROWS];
    char bytes[BATCH_BYTES + ROW_BYTES_MAX]; /* what the requests point to */
};

struct sender *sender_create(errand *e, const struct options *options, errand_group *group,
                             struct results *results) {
    struct sender *sender = g_new0(struct sender, 1);
    sender->e = e;
    sender->options = options;
    sender->group = group;
    sender->results = results;
    sender->out = g_string_new(NULL);
    return sender;
}

void sender_destroy(struct sender *sender) {
    if (!sender)
        return;
    g_string_free(sender->out, TRUE);
    g_free(sender);
}

static errand_request request_for(const struct sender *sender, const struct row *row) {
    errand_request request = sender->options->request;
    request.group = sender->group;
    request.payload = row->payload;
    request.size = row->size;
    if (row->fields[FIELD_KEY])
        request.key = row->fields[FIELD_KEY];
    if (row->fields[FIELD_UNIQUE])
        request.unique = row->fields[FIELD_UNIQUE];
    return request;
}

errand_status sender_check(const struct sender *sender, const struct row *row) {
    errand_request request = request_for(sender, row);
    return errand_validate_request(sender->e, &request);
}

static const char *keep(struct sender *sender, const char *bytes, size_t size) {
    char *copy = memcpy(sender->bytes + sender->used, bytes, size);
    sender->used += size;
    return copy;
}

errand_status sender_add(struct sender *sender, const struct row *row) {
    struct row copy = {.payload = keep(sender, row->payload, row->size), .size = row->size};
    for (int i = 0; i < FIELD_COUNT; i++)
        if (row->fields[i])
            copy.fields[i] = keep(sender, row->fields[i], strlen(row->fields[i]) + 1);
    sender->lines[sender->count] = row->line;
    errand_request *request = &sender->requests[sender->count];
    *request = request_for(sender, &copy);
    request->absorbed = &sender->absorbed[sender->count++];

    /* Memory mode has no sync to share, and any submit may wait for room or be refused. */
    bool is_full =
        sender->options->is_memory || sender->count == BATCH_ROWS || sender->used >= BATCH_BYTES;
    return is_full ? sender_flush(sender) : ERRAND_OK;
}

static bool is_acknowledged(const struct sender *sender, size_t index) {
    return index < sender->count && sender->ids[index].text[0];
}

/* Kafka's partitions succeed or fail apart. Returns the number of rows up to the first failure.
 * Those past it are logged instead, since the output's lines must match the input's rows. */
static size_t count_acknowledged(struct sender *sender) {
    size_t kept = 0;
    while (is_acknowledged(sender, kept))
        sender->sent.absorbed += sender->absorbed[kept++];
    sender->sent.rows += (int64_t)kept;
    if (kept > 0)
        sender->sent.last_line = sender->lines[kept - 1];

    for (size_t i = kept; i < sender->count; i++) {
        if (!is_acknowledged(sender, i))
            continue;
        log_message(ERRAND_LEVEL_ERROR, "submitted", "line %" PRId64 " is job %s", sender->lines[i],
                    sender->ids[i].text);
        sender->sent.beyond_gap++;
    }
    return kept;
}

static errand_status announce(struct sender *sender, size_t count) {
    if (count > 0 && sender->absorbed[0] && !sender->options->flags.from)
        log_message(ERRAND_LEVEL_INFO, "absorbed",
                    "no new job was made: job %s has the same unique key and has not started",
                    sender->ids[0].text);
    if (sender->results)
        return results_add(sender->results, sender->ids, sender->absorbed, count);
    for (size_t i = 0; i < count; i++)
        output_id(sender->out, sender->options,
                  &(struct receipt){sender->ids[i], sender->absorbed[i]});
    return output_flush(sender->out);
}

errand_status sender_flush(struct sender *sender) {
    if (sender->count == 0)
        return ERRAND_OK;
    errand_status status =
        errand_submit_many(sender->e, sender->requests, sender->count, sender->ids);
    g_autofree char *error = status == ERRAND_OK ? NULL : g_strdup(errand_last_error());
    sender->sent.has_failed = error != NULL;
    errand_status announced = announce(sender, count_acknowledged(sender));
    sender->count = sender->used = 0;
    return error ? errand_fail(status, "%s", error) : announced;
}

struct sent sender_sent(const struct sender *sender) {
    return sender->sent;
}
