#include "job/reporter.h"

#include "job/clock.h"
#include "job/thread.h"

#include <string.h>

enum {
    QUEUE_BYTES = 2 << 20,
    CHATTER_BYTES = 16 << 20, /* of children's lines, which are counted apart and never wait */
    ROOM_BYTES = 64 << 10,    /* a full queue takes events again once it has this much room */
    ROOM_WAIT_MS = 250,
    STUCK_MS = 2000,
};

struct entry {
    GList link;
    size_t bytes;
    bool is_chatter;
    errand_event event; /* its strings follow */
};

struct reporter {
    errand_listener listener;
    void *context;
    pthread_t thread;

    pthread_mutex_t lock; /* guards all below, and no other lock is taken under it */
    pthread_cond_t has_work, has_moved;
    GQueue entries;
    size_t bytes, chatter_bytes;
    uint64_t added, delivered, dropped;
    bool is_full; /* it takes no event until it has emptied */
    bool has_thread, is_in_listener, is_closing, is_abandoned;
};

static struct entry *entry_create(const errand_event *event) {
    errand_event copy = *event;
    const char **texts[] = {&copy.name, &copy.handler, &copy.id, &copy.traceparent, &copy.message};
    size_t bytes = sizeof(struct entry);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        bytes += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    struct entry *entry = g_malloc(bytes);
    char *end = (char *)(entry + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *text = *texts[i];
        if (text)
            end = g_stpcpy((char *)(*texts[i] = end), text) + 1;
    }
    bool is_chatter = strcmp(copy.name, "stdout") == 0 || strcmp(copy.name, "stderr") == 0;
    *entry = (struct entry){{.data = entry}, bytes, is_chatter, copy};
    return entry;
}

static void push(struct reporter *reporter, struct entry *entry) {
    g_queue_push_tail_link(&reporter->entries, &entry->link);
    *(entry->is_chatter ? &reporter->chatter_bytes : &reporter->bytes) += entry->bytes;
    reporter->added++;
    pthread_cond_signal(&reporter->has_work);
}

static void own_up_to_drops(struct reporter *reporter) {
    g_autofree char *message = g_strdup_printf(
        "%" G_GUINT64_FORMAT " events were dropped, because the log was not read in time",
        reporter->dropped);
    push(reporter, entry_create(&(errand_event){ERRAND_LEVEL_ERROR, "log", .message = message}));
    reporter->dropped = 0;
    reporter->is_full = false;
}

static void deliver_next(struct reporter *reporter) {
    struct entry *entry = g_queue_pop_head_link(&reporter->entries)->data;
    reporter->is_in_listener = true;
    pthread_mutex_unlock(&reporter->lock);
    reporter->listener(&entry->event, reporter->context);
    pthread_mutex_lock(&reporter->lock);
    reporter->is_in_listener = false;
    *(entry->is_chatter ? &reporter->chatter_bytes : &reporter->bytes) -= entry->bytes;
    reporter->delivered++;
    g_free(entry);
    if (reporter->dropped && reporter->entries.length == 0)
        own_up_to_drops(reporter);
    if (reporter->bytes <= QUEUE_BYTES - ROOM_BYTES)
        pthread_cond_broadcast(&reporter->has_moved);
}

static void reporter_free(struct reporter *reporter) {
    for (GList *link; (link = g_queue_pop_head_link(&reporter->entries));)
        g_free(link->data);
    pthread_mutex_destroy(&reporter->lock);
    g_free(reporter);
}

static void *run(void *argument) {
    struct reporter *reporter = argument;
    pthread_mutex_lock(&reporter->lock);
    while (!reporter->is_closing) {
        if (reporter->entries.length > 0)
            deliver_next(reporter);
        else
            pthread_cond_wait(&reporter->has_work, &reporter->lock);
    }
    bool is_abandoned = reporter->is_abandoned;
    pthread_mutex_unlock(&reporter->lock);
    if (is_abandoned)
        reporter_free(reporter);
    return NULL;
}

/* A listener that is merely outrun by a burst gets every event. */
static bool await_room(struct reporter *reporter) {
    int64_t until_ms = clock_steady_ms() + ROOM_WAIT_MS;
    while (!reporter->is_full && reporter->bytes >= QUEUE_BYTES &&
           cond_wait_until(&reporter->has_moved, &reporter->lock, until_ms))
        continue;
    reporter->is_full |= reporter->bytes >= QUEUE_BYTES;
    return !reporter->is_full;
}

static void enqueue(const errand_event *event, void *context) {
    struct reporter *reporter = context;
    struct entry *entry = entry_create(event);
    pthread_mutex_lock(&reporter->lock);
    if (!reporter->has_thread)
        reporter->has_thread = !thread_create(&reporter->thread, "errand-log", run, reporter);
    if (!reporter->is_closing &&
        (entry->is_chatter ? reporter->chatter_bytes < CHATTER_BYTES : await_room(reporter)))
        push(reporter, g_steal_pointer(&entry));
    else
        reporter->dropped++;
    pthread_mutex_unlock(&reporter->lock);
    g_free(entry);
}

struct reporter *reporter_create(struct settings *settings) {
    if (!settings->listener)
        return NULL;
    struct reporter *reporter = g_new(struct reporter, 1);
    *reporter = (struct reporter){
        settings->listener, settings->listener_context, .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER, .has_moved = PTHREAD_COND_INITIALIZER};
    settings->listener = enqueue;
    settings->listener_context = reporter;
    return reporter;
}

void reporter_flush(struct reporter *reporter) {
    if (!reporter)
        return;
    pthread_mutex_lock(&reporter->lock);
    uint64_t goal = reporter->added + (reporter->dropped > 0);
    for (bool moves = true; moves && reporter->delivered < goal;) {
        uint64_t before = reporter->delivered;
        cond_wait_until(&reporter->has_moved, &reporter->lock, clock_steady_ms() + STUCK_MS);
        moves = reporter->delivered > before;
    }
    pthread_mutex_unlock(&reporter->lock);
}

void reporter_close(struct reporter *reporter) {
    if (!reporter)
        return;
    reporter_flush(reporter);
    pthread_mutex_lock(&reporter->lock);
    reporter->is_closing = true;
    pthread_cond_signal(&reporter->has_work);
    pthread_mutex_unlock(&reporter->lock);
}

void reporter_destroy(struct reporter *reporter) {
    if (!reporter)
        return;
    reporter_close(reporter);
    pthread_mutex_lock(&reporter->lock);
    pthread_t thread = reporter->thread;
    bool has_thread = reporter->has_thread,
         is_stuck = reporter->is_abandoned = reporter->is_in_listener;
    pthread_mutex_unlock(&reporter->lock);
    if (is_stuck) {
        pthread_detach(thread); /* it frees the rest, if the listener ever returns */
        return;
    }
    if (has_thread)
        pthread_join(thread, NULL);
    reporter_free(reporter);
}
