/* The child protocol: the input as a payload on its way out, and as lines on their way back. */
#include "fuzz.h"
#include "handlers/lines.h"
#include "handlers/protocol.h"
#include "job/job.h"

#include <jansson.h>
#include <string.h>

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

static struct pending pending;

static void take_line(G_GNUC_UNUSED struct line_reader *reader, const char *line, size_t size,
                      bool is_cut) {
    struct reply reply;
    errand_job *job = protocol_match(&pending, &reply, line, size, is_cut);
    if (!job || !reply_is_meant(&reply))
        return;
    size_t before = pending.count;
    errand_status status = protocol_apply(&pending, job, &reply);
    REQUIRE(pending.count == before - (status == ERRAND_OK));
    REQUIRE(job->attempt.outcome == ERRAND_DONE || job->attempt.output_size <= ERRAND_ERROR_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    errand_job *jobs[4];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        jobs[i] = job_create(sizeof(errand_job), &handler,
                             &(struct submitted){.payload = (const char *)data, .size = size});
        jobs[i]->submitted.id.text[0] =
            (char)('0' + i % 3); /* a replay can put one id in a call twice */
    }
    require_payload_survives(jobs[0]);

    pending_init(&pending, jobs, G_N_ELEMENTS(jobs));
    /* A low limit, so that lines which are cut are tried too. */
    struct line_reader reader = {take_line, .limit = 100};
    line_reader_add(&reader, (const char *)data, size / 2);
    line_reader_add(&reader, (const char *)data + size / 2, size - size / 2);
    line_reader_finish(&reader);
    pending_finish(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        job_destroy(jobs[i]);
    return 0;
}
