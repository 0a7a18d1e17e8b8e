#include "backends/kafka/record.h"

#include "job/job.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#define HISTORY_HEADER "errand-attempt"

/* The year 10000. */
#define TIME_MAX_MS INT64_C(253402300800000)

enum {
    TRACE_HEADER_MAX = 8192, /* as another client wrote it; see text/trace.h */
    SKIP_MAX = 65536,
    HISTORY_LINE_MAX = ERRAND_ERROR_MAX + 512,
};

enum field_type {
    FIELD_NUMBER,
    FIELD_TEXT,
    FIELD_WORD, /* text that is safe in a header, a URL and a log */
};

static const struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    int64_t max; /* value or length */
} fields[] = {
    {"errand-id", FIELD_WORD, offsetof(struct envelope, id), sizeof(errand_id) - 1},
    {"errand-key", FIELD_TEXT, offsetof(struct envelope, key), ERRAND_KEY_MAX},
    {"traceparent", FIELD_WORD, offsetof(struct envelope, traceparent), TRACE_HEADER_MAX},
    {"tracestate", FIELD_TEXT, offsetof(struct envelope, tracestate), TRACE_HEADER_MAX},
    {"errand-created", FIELD_NUMBER, offsetof(struct envelope, created_ms), TIME_MAX_MS},
    {"errand-due", FIELD_NUMBER, offsetof(struct envelope, due_ms), TIME_MAX_MS},
    {"errand-leave", FIELD_NUMBER, offsetof(struct envelope, leave_ms), TIME_MAX_MS},
    {"errand-attempts", FIELD_NUMBER, offsetof(struct envelope, attempts), INT32_MAX - 1},
    {"errand-retry", FIELD_NUMBER, offsetof(struct envelope, retry), 1},
    {"errand-waiter", FIELD_NUMBER, offsetof(struct envelope, waiter), INT64_MAX},
    {"errand-skip", FIELD_TEXT, offsetof(struct envelope, skip), SKIP_MAX},
    {"errand-backoff-max", FIELD_NUMBER, offsetof(struct envelope, backoff_max_ms), TIME_MAX_MS},
    {"errand-handler", FIELD_WORD, offsetof(struct envelope, handler), ERRAND_NAME_MAX},
    {"errand-state", FIELD_WORD, offsetof(struct envelope, state), ERRAND_NAME_MAX},
    {"errand-error", FIELD_TEXT, offsetof(struct envelope, error), ERRAND_ERROR_MAX},
    {"errand-finished", FIELD_NUMBER, offsetof(struct envelope, finished_ms), TIME_MAX_MS},
    {"errand-dropped", FIELD_NUMBER, offsetof(struct envelope, dropped), 1},
};

static void add_header(rd_kafka_headers_t **headers, const char *name, const char *text,
                       size_t max) {
    if (!*headers)
        *headers = rd_kafka_headers_new(4);
    rd_kafka_header_add(*headers, name, -1, text, (ssize_t)strnlen(text, max));
}

rd_kafka_headers_t *envelope_write(const struct envelope *envelope) {
    rd_kafka_headers_t *headers = NULL;
    for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        const void *value = (const char *)envelope + field->offset;
        if (field->type != FIELD_NUMBER && *(const char *const *)value) {
            add_header(&headers, field->name, *(const char *const *)value, field->max);
        } else if (field->type == FIELD_NUMBER && *(const int64_t *)value > 0) {
            char text[24];
            g_snprintf(text, sizeof text, "%" PRId64, MIN(*(const int64_t *)value, field->max));
            add_header(&headers, field->name, text, sizeof text);
        }
    }
    for (const char *const *line = envelope->history; *line; line++)
        add_header(&headers, HISTORY_HEADER, *line, HISTORY_LINE_MAX);
    return headers;
}

static bool is_word(const char *text) {
    const char *end = text;
    while (g_ascii_isalnum(*end) || *end == '-' || *end == '_' || *end == '.')
        end++;
    return end > text && !*end;
}

static void read_field(struct envelope *envelope, const struct field *field, const char *text,
                       size_t size) {
    void *value = (char *)envelope + field->offset;
    gint64 number;
    if (field->type == FIELD_NUMBER) {
        if (g_ascii_string_to_signed(text, 10, 0, field->max, &number, NULL))
            *(int64_t *)value = number;
    } else if (size <= (size_t)field->max && (field->type == FIELD_TEXT || is_word(text))) {
        *(const char **)value = text;
    }
}

void envelope_read(struct envelope *envelope, const rd_kafka_headers_t *headers) {
    *envelope = (struct envelope){0};
    const char *name;
    const void *text; /* librdkafka ends it with a NUL */
    size_t size, attempts = 0;
    for (size_t i = 0; headers && !rd_kafka_header_get_all(headers, i, &name, &text, &size); i++) {
        if (!text)
            continue;
        if (strcmp(name, HISTORY_HEADER) == 0 && attempts < HISTORY_MAX && size <= HISTORY_LINE_MAX)
            envelope->history[attempts++] = text;
        for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++)
            if (strcmp(name, field->name) == 0)
                read_field(envelope, field, text, size);
    }
}

void record_read(struct record *record, const rd_kafka_message_t *message) {
    rd_kafka_headers_t *headers = NULL;
    if (rd_kafka_message_headers(message, &headers))
        headers = NULL;
    record->message = message;
    envelope_read(&record->envelope, headers);
    bool ordered = message->key_len > 0 && !record->envelope.due_ms;
    record->chain = ordered ? stable_hash(message->key, message->key_len) : 0;
}

void record_id(const struct record *record, const struct label *label, errand_id *id) {
    if (record->envelope.id)
        g_strlcpy(id->text, record->envelope.id, sizeof id->text);
    else
        job_id_write(id, label, record->message->partition, record->message->offset);
}

int64_t record_created_ms(const struct record *record) {
    if (record->envelope.created_ms)
        return record->envelope.created_ms;
    int64_t timestamp = rd_kafka_message_timestamp(record->message, NULL);
    return CLAMP(timestamp, 1, TIME_MAX_MS);
}

const char *record_key(const struct record *record, char buffer[ERRAND_KEY_MAX + 1]) {
    const void *key = record->message->key;
    size_t size = record->message->key_len;
    if (record->envelope.state)
        return record->envelope.key;
    if (size == 0)
        return NULL;
    if (size <= ERRAND_KEY_MAX && !memchr(key, '\0', size)) {
        memcpy(buffer, key, size);
        buffer[size] = '\0';
    } else {
        g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, key, size);
        g_snprintf(buffer, ERRAND_KEY_MAX + 1, "sha256:%s", digest);
    }
    return buffer;
}

char *attempt_write(const errand_attempt *attempt) {
    return g_strdup_printf("%d %" PRId64 " %" PRId64 " %s%s%.*s", attempt->number,
                           attempt->started_ms, attempt->finished_ms, attempt->worker,
                           attempt->error ? " " : "", ERRAND_ERROR_MAX,
                           attempt->error ? attempt->error : "");
}

bool attempt_read(errand_attempt *attempt, char *line) {
    gint64 numbers[3];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        const char *word = strsep(&line, " ");
        if (!line ||
            !g_ascii_string_to_signed(word, 10, 0, i ? TIME_MAX_MS : INT32_MAX, &numbers[i], NULL))
            return false;
    }
    const char *worker = strsep(&line, " ");
    *attempt = (errand_attempt){(int)numbers[0], numbers[1], numbers[2], worker, line};
    return true;
}
