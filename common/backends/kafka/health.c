#include "backends/kafka/health.h"

#include <inttypes.h>
#include <string.h>

/* "STARTED LONG-JOB CAUSE", where either of the last two may be empty. */
char *kafka_health_write(const struct health *health) {
    if (!health->down && !*health->long_job.text)
        return NULL;
    return g_strdup_printf("%" PRId64 " %s %s", health->long_job_started_ms, health->long_job.text,
                           health->down ? health->down : "");
}

static char *key_for(const char *handler, const char *worker) {
    return g_strconcat("health/", handler, "/", worker, NULL);
}

bool kafka_health_is_stored(struct kafka *kafka, const char *handler) {
    g_autofree char *key = key_for(handler, kafka->worker_name);
    g_autofree char *text = registry_get(kafka->registry, key);
    return text;
}

errand_status kafka_health_store(struct kafka *kafka, const char *handler, const char *text) {
    g_autofree char *key = key_for(handler, kafka->worker_name);
    return registry_store_one(kafka->registry, key, text);
}

/* A client id that the user has set says nothing of its worker, which may then be any. */
static bool is_member(const char *worker, const GPtrArray *members) {
    g_autofree char *start = g_strconcat("errand/", worker, "/", NULL);
    for (guint i = 0; i < members->len; i++)
        if (g_str_has_prefix(members->pdata[i], start) ||
            !g_str_has_prefix(members->pdata[i], "errand/"))
            return true;
    return false;
}

struct health kafka_health_read(struct kafka *kafka, const char *handler,
                                const GPtrArray *members) {
    struct health health = {0};
    g_autofree char *prefix = key_for(handler, "");
    g_autoptr(GPtrArray) entries = registry_get_all(kafka->registry, prefix);
    for (guint i = 0; i < entries->len; i++) {
        const struct registry_entry *entry = entries->pdata[i];
        g_auto(GStrv) parts = g_strsplit(entry->value, " ", 3);
        if (g_strv_length(parts) < 3 || !is_member(entry->key + strlen(prefix), members))
            continue;
        if (*parts[1] && !*health.long_job.text) {
            g_strlcpy(health.long_job.text, parts[1], sizeof health.long_job.text);
            health.long_job_started_ms = g_ascii_strtoll(parts[0], NULL, 10);
        }
        if (*parts[2] && !health.down)
            health.down = g_strdup(parts[2]);
    }
    return health;
}
