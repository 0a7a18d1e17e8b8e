#include "backends/kafka/trouble.h"

#include "job/clock.h"
#include "job/report.h"

#include <librdkafka/rdkafka.h>
#include <pthread.h>
#include <string.h>
#include <syslog.h>

enum {
    WARN_EVERY_MS = 10000,
    FAILURE_LASTS_MS = 35000, /* librdkafka repeats one every 30 s */
    FIRST_GOOD_SCRAM = 0x02060100,
};

struct trouble {
    const struct settings *settings;

    pthread_mutex_t lock; /* guards all below */
    bool warns, closed, leaked;
    char failure[400];
    int64_t failure_ms, warned_ms;
};

struct trouble *trouble_create(const struct settings *settings) {
    struct trouble *trouble = g_new(struct trouble, 1);
    *trouble = (struct trouble){settings, PTHREAD_MUTEX_INITIALIZER, .warned_ms = -WARN_EVERY_MS};
    return trouble;
}

void trouble_destroy(struct trouble *trouble) {
    pthread_mutex_lock(&trouble->lock);
    trouble->closed = true;
    bool leaked = trouble->leaked;
    pthread_mutex_unlock(&trouble->lock);
    if (!leaked)
        g_free(trouble);
}

void trouble_start_warning(struct trouble *trouble) {
    pthread_mutex_lock(&trouble->lock);
    trouble->warns = true;
    pthread_mutex_unlock(&trouble->lock);
}

void trouble_note_leak(struct trouble *trouble) {
    pthread_mutex_lock(&trouble->lock);
    trouble->leaked = true;
    pthread_mutex_unlock(&trouble->lock);
}

void trouble_log(struct trouble *trouble, int level, const char *facility, const char *line) {
    const char *after_thread = g_str_has_prefix(line, "[thrd:") ? strstr(line, "]: ") : NULL;
    if (after_thread)
        line = after_thread + strlen("]: ");
    int64_t now_ms = clock_steady_ms();
    errand_level shown = ERRAND_LEVEL_DEBUG;
    pthread_mutex_lock(&trouble->lock);
    if (level <= LOG_ERR && strcmp(facility, "FAIL") == 0) {
        g_strlcpy(trouble->failure, line, sizeof trouble->failure);
        trouble->failure_ms = now_ms;
        if (trouble->warns && now_ms - trouble->warned_ms >= WARN_EVERY_MS) {
            trouble->warned_ms = now_ms;
            shown = ERRAND_LEVEL_WARNING;
        }
    }
    if (!trouble->closed)
        report(trouble->settings, shown, "kafka", "%s", line);
    pthread_mutex_unlock(&trouble->lock);
}

static char *failure_since(struct trouble *trouble, int64_t since_ms) {
    pthread_mutex_lock(&trouble->lock);
    bool recent = *trouble->failure && trouble->failure_ms >= since_ms;
    char *failure = recent ? g_strdup(trouble->failure) : NULL;
    pthread_mutex_unlock(&trouble->lock);
    return failure;
}

bool trouble_was_turned_away(struct trouble *trouble, int64_t since_ms) {
    g_autofree char *failure = failure_since(trouble, since_ms);
    return failure && (strstr(failure, "SASL authentication error") ||
                       strstr(failure, "certificate verify failed"));
}

static const char *advice_on(const char *failure) {
    if (strstr(failure, "SCRAM") && rd_kafka_version() < FIRST_GOOD_SCRAM)
        return "; note that SCRAM with Kafka 4 needs librdkafka 2.6.1 or later, and fails like "
               "this with the older one in use";
    return "";
}

char *trouble_explain(struct trouble *trouble) {
    g_autofree char *failure = failure_since(trouble, clock_steady_ms() - FAILURE_LASTS_MS);
    return failure ? g_strconcat(failure, advice_on(failure), NULL) : NULL;
}
