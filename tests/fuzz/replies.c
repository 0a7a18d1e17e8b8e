/* The child protocol: the input as a payload on its way out, and as lines on their way back. */
#include "backends/memory/backend.h"
#include "backends/sqlite/backend.h"
#include "fuzz.h"
#include "handlers/protocol.h"
#include "job/backend.h"

#include <jansson.h>
#include <string.h>

static const struct settings settings = {.mode = MODE_MEMORY};
static struct backend backend = {.settings = &settings,
                                 .kind = &memory_kind,
                                 .all_kinds = (const struct backend_kind *[]){&sqlite_kind, NULL}};
static const struct handler_settings handler = {.name = "h", .queue = "q"};

static void require_payload_survives(const errand_job *job) {
    g_autoptr(GString) line = g_string_new(NULL);
    protocol_append_job(line, job);
    REQUIRE(!memchr(line->str, '\n', line->len));
    json_auto_t *sent = json_loadb(line->str, line->len, 0, NULL);
    const char *text = json_string_value(json_object_get(sent, "payload"));
    gsize size = text ? strlen(text) : 0;
    g_autofree void *bytes =
        text ? (void *)g_strdup(text)
             : g_base64_decode(json_string_value(json_object_get(sent, "payload_base64")), &size);
    REQUIRE(size == job->submitted.size && memcmp(bytes, job->submitted.payload, size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    errand_job *jobs[4];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        jobs[i] = job_create(sizeof(errand_job), &backend, &handler,
                             &(struct submitted){.payload = (const char *)data, .size = size});
        jobs[i]->submitted.id.text[0] =
            (char)('0' + i % 3); /* a replay can put one id in a call twice */
    }
    require_payload_survives(jobs[0]);

    struct pending pending;
    pending_init(&pending, jobs, G_N_ELEMENTS(jobs));
    g_auto(GStrv) lines = g_strsplit(jobs[0]->submitted.payload, "\n", -1);
    for (char **line = lines; *line; line++) {
        size_t before = pending.count;
        errand_status status = protocol_take_reply(&pending, *line, strlen(*line));
        REQUIRE(pending.count == before || (!status && pending.count == before - 1));
    }
    pending_finish(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        job_destroy(jobs[i]);
    return 0;
}
