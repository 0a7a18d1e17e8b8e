/* A schedule's jobs share a key. So they run one at a time, and one that fails is retried where it
 * is, which lets the handler's commit alone say how far each has come. */
#include "backends/kafka/tick_jobs.h"

#include "backends/kafka/roster.h"
#include "backends/kafka/submit.h"
#include "backends/kafka/survey.h"

#include <string.h>

#define NO_HANDLER "*"
#define NO_JOB "-"

struct recipient {
    const char *handler;
    const char *earlier, *latest; /* ids */
    bool has_one_waiting;
};

/* A handler's first job may be one that was made before the queue had any handler. */
static struct recipient recall(char **words, const char *handler) {
    struct recipient recipient = {handler, NO_JOB, NO_JOB, false};
    for (; words[0] && words[1] && words[2]; words += 3)
        if (strcmp(words[0], handler) == 0 || strcmp(words[0], NO_HANDLER) == 0)
            recipient = (struct recipient){handler, words[1], words[2], false};
    return recipient;
}

static errand_state state_of(const struct survey *survey, const char *id, uint64_t key) {
    int32_t partition;
    int64_t offset;
    if (!job_id_read(id, &survey->route->label, &partition, &offset))
        return ERRAND_STATE_DONE;
    const struct standing *standing = survey_find(survey, ROLE_SOURCE, partition);
    if (!standing || offset < standing->low || offset >= standing->high ||
        checkpoint_is_finished(&standing->checkpoint, offset, key))
        return ERRAND_STATE_DONE;
    const struct unfinished *entry = checkpoint_find(&standing->checkpoint, offset, key);
    return entry && entry->claimed && standing->checkpoint.open ? ERRAND_STATE_RUNNING
                                                                : ERRAND_STATE_READY;
}

static errand_status add_recipient(struct kafka *kafka, const struct route *route, const char *key,
                                   char **words, GArray *recipients) {
    struct recipient recipient = recall(words, route->handler ? route->handler : NO_HANDLER);
    g_auto(scoped_survey) survey = {0};
    errand_status status = survey_take(kafka, route, &survey);
    if (status)
        return status;
    /* A worker may claim a key's next job while the one before it still runs. */
    uint64_t hash = stable_hash(key, strlen(key));
    recipient.has_one_waiting = state_of(&survey, recipient.latest, hash) == ERRAND_STATE_READY ||
                                state_of(&survey, recipient.earlier, hash) != ERRAND_STATE_DONE;
    g_array_append_val(recipients, recipient);
    return ERRAND_OK;
}

static errand_status list_recipients(struct kafka *kafka, const errand_request *request,
                                     const GPtrArray *routes, char **words, GArray *recipients) {
    struct route *unhandled = route_create(kafka->settings, NULL, request->queue, NULL);
    errand_status status = ERRAND_OK;
    for (guint i = 0; !status && i < routes->len; i++) {
        const struct route *route = routes->pdata[i];
        if (strcmp(route->topics[ROLE_SOURCE], unhandled->topics[ROLE_SOURCE]) == 0)
            status = add_recipient(kafka, route, request->key, words, recipients);
    }
    if (!status && recipients->len == 0)
        status = add_recipient(kafka, unhandled, request->key, words, recipients);
    route_destroy(unhandled);
    return status;
}

errand_status tick_put_unless_waiting(struct kafka *kafka, const struct tick *tick,
                                      const char *recent, char **out_recent) {
    g_auto(GStrv) words = g_strsplit_set(recent ? recent : "", " \n", -1);
    g_autoptr(GArray) recipients = g_array_new(false, false, sizeof(struct recipient));
    g_autoptr(GPtrArray) routes = NULL;
    errand_status status = roster_routes(kafka, &routes);
    if (status || (status = list_recipients(kafka, tick->request, routes, words, recipients)))
        return status;

    const struct recipient *all = (const struct recipient *)recipients->data;
    g_autofree const char **skipped = g_new0(const char *, recipients->len + 1);
    size_t skipped_count = 0;
    for (guint i = 0; i < recipients->len; i++)
        if (all[i].has_one_waiting)
            skipped[skipped_count++] = all[i].handler;
    errand_id id = {0};
    struct submission submission = {tick->request, 1, .ids = &id,
                                    .skipped_handlers = skipped_count ? skipped : NULL,
                                    .backoff_max_ms = tick->backoff_max_ms};
    if (skipped_count < recipients->len && (status = kafka_put(&kafka->backend, &submission)))
        return status;

    GString *lines = g_string_new(NULL);
    for (guint i = 0; i < recipients->len; i++)
        g_string_append_printf(lines, "%s %s %s\n", all[i].handler,
                               all[i].has_one_waiting ? all[i].earlier : all[i].latest,
                               all[i].has_one_waiting ? all[i].latest : id.text);
    *out_recent = g_string_free(lines, false);
    return ERRAND_OK;
}
