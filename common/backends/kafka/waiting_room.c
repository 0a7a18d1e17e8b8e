#include "backends/kafka/waiting_room.h"

#include "backends/kafka/roster.h"

#include <string.h>

enum {
    UNCLAIMED_BUDGET = 16 << 20,
    SEAT_OVERHEAD = 200, /* bytes */
};

struct watcher {
    errand_future *future;
    char *handler;
    uint64_t sweeps; /* that it has waited through */
};

struct kept {
    struct arrival arrival; /* points into `text` */
    char text[];
};

/* All that is known of one job. */
struct seat {
    errand_id id;
    bool expected;
    GSList *watchers, *kept;
    uint64_t era, submitted_era;
    size_t bytes; /* 0 unless it is among the unclaimed */
    GList link;
};

struct waiting_room {
    GHashTable *seats;
    GQueue unclaimed; /* seats without watchers, oldest first */
    size_t unclaimed_bytes;
    uint64_t era, forgotten_era, doubted_era;
};

static void watcher_destroy(void *argument) {
    struct watcher *watcher = argument;
    if (watcher->future)
        errand_future_fail(watcher->future, ERRAND_CLOSED,
                           "errand was closed before the job ended");
    errand_future_unref(watcher->future);
    g_free(watcher->handler);
    g_free(watcher);
}

static void seat_destroy(void *argument) {
    struct seat *seat = argument;
    g_slist_free_full(seat->watchers, watcher_destroy);
    g_slist_free_full(seat->kept, g_free);
    g_free(seat);
}

struct waiting_room *waiting_room_create(void) {
    struct waiting_room *room = g_new0(struct waiting_room, 1);
    room->seats = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, seat_destroy);
    return room;
}

void waiting_room_destroy(struct waiting_room *room) {
    g_hash_table_destroy(room->seats);
    g_free(room);
}

uint64_t waiting_room_era(const struct waiting_room *room) {
    return room->era;
}

static void unlist(struct waiting_room *room, struct seat *seat) {
    if (seat->bytes > 0)
        g_queue_unlink(&room->unclaimed, &seat->link);
    room->unclaimed_bytes -= seat->bytes;
    seat->bytes = 0;
}

static void vacate(struct waiting_room *room, struct seat *seat) {
    unlist(room, seat);
    g_hash_table_remove(room->seats, seat->id.text);
}

static struct seat *seat_for(struct waiting_room *room, const char *id) {
    struct seat *seat = g_hash_table_lookup(room->seats, id);
    if (!seat) {
        seat = g_new0(struct seat, 1);
        g_strlcpy(seat->id.text, id, sizeof seat->id.text);
        seat->era = ++room->era;
        seat->link.data = seat;
        g_hash_table_insert(room->seats, seat->id.text, seat);
    }
    return seat;
}

/* May free the seat. */
static void answer(GArray *resolved, errand_future *future, struct arrival arrival) {
    if (arrival.result_is_dropped)
        outcomes_add_dropped(resolved, future);
    else
        outcomes_add(resolved, future, arrival.state, arrival.output, arrival.size);
}

static void charge(struct waiting_room *room, struct seat *seat, size_t bytes) {
    if (seat->watchers)
        return;
    if (seat->bytes == 0)
        g_queue_push_tail_link(&room->unclaimed, &seat->link);
    seat->bytes += bytes + SEAT_OVERHEAD;
    room->unclaimed_bytes += bytes + SEAT_OVERHEAD;
    while (room->unclaimed_bytes > UNCLAIMED_BUDGET) {
        struct seat *oldest = g_queue_peek_head(&room->unclaimed);
        if (oldest->kept)
            room->forgotten_era = MAX(room->forgotten_era, oldest->era);
        vacate(room, oldest);
    }
}

void waiting_room_expect(struct waiting_room *room, const char *id, uint64_t era) {
    if (room->forgotten_era > era)
        return;
    struct seat *seat = seat_for(room, id);
    seat->expected = true;
    seat->submitted_era = era;
    charge(room, seat, 0);
}

void waiting_room_doubt(struct waiting_room *room) {
    room->doubted_era = ++room->era;
}

static bool answers(struct arrival arrival, const char *handler) {
    return !arrival.handler || (handler ? strcmp(handler, arrival.handler) == 0 : arrival.is_main);
}

static void keep_arrival(struct waiting_room *room, struct seat *seat, struct arrival arrival) {
    size_t name_size = strlen(arrival.handler) + 1;
    struct kept *kept = g_malloc(sizeof *kept + name_size + arrival.size);
    kept->arrival = (struct arrival){seat->id.text,
                                     memcpy(kept->text, arrival.handler, name_size),
                                     arrival.state,
                                     kept->text + name_size,
                                     arrival.size,
                                     arrival.is_main,
                                     arrival.result_is_dropped};
    if (arrival.size > 0)
        memcpy(kept->text + name_size, arrival.output, arrival.size);
    seat->kept = g_slist_append(seat->kept, kept);
    charge(room, seat, arrival.size);
}

void waiting_room_arrive(struct waiting_room *room, struct arrival arrival, bool keep,
                         GArray *resolved) {
    struct seat *seat =
        keep ? seat_for(room, arrival.id) : g_hash_table_lookup(room->seats, arrival.id);
    if (!seat)
        return;
    bool had_watchers = seat->watchers != NULL;
    for (GSList *link = seat->watchers, *next; link; link = next) {
        next = link->next;
        struct watcher *watcher = link->data;
        if (!answers(arrival, watcher->handler))
            continue;
        answer(resolved, g_steal_pointer(&watcher->future), arrival);
        seat->watchers = g_slist_delete_link(seat->watchers, link);
        watcher_destroy(watcher);
    }
    if (had_watchers && !seat->watchers)
        vacate(room, seat);
    else if (keep)
        keep_arrival(room, seat, arrival);
}

bool waiting_room_wait(struct waiting_room *room, const char *id, const char *handler,
                       errand_future *future, GArray *resolved) {
    struct seat *seat = seat_for(room, id);
    for (const GSList *link = seat->kept; link; link = link->next) {
        struct arrival arrival = ((struct kept *)link->data)->arrival;
        if (!answers(arrival, handler))
            continue;
        answer(resolved, errand_future_ref(future), arrival);
        if (!seat->watchers)
            vacate(room, seat);
        return true;
    }
    unlist(room, seat);
    struct watcher *watcher = g_new(struct watcher, 1);
    *watcher = (struct watcher){errand_future_ref(future), g_strdup(handler), 0};
    seat->watchers = g_slist_prepend(seat->watchers, watcher);
    return seat->expected;
}

struct sweep {
    const struct waiting_room *room;
    const GPtrArray *routes;
    GArray *ids;
    bool has_lingerer;
};

static bool answers_elsewhere(const GPtrArray *routes, const char *handler, const char *id) {
    const struct route *route = handler ? route_named(routes, handler) : NULL;
    int32_t partition;
    int64_t offset;
    return route && (route->foreign || !job_id_read(id, &route->label, &partition, &offset));
}

/* Look-ups are dear, so a doubt counts only for an outcome that is slow to come. */
static void note_lingerer(struct sweep *sweep, struct seat *seat, const struct watcher *watcher) {
    sweep->has_lingerer = true;
    if (seat->submitted_era < sweep->room->doubted_era ||
        (watcher->sweeps == 2 && answers_elsewhere(sweep->routes, watcher->handler, seat->id.text)))
        seat->expected = false;
}

static gboolean sweep_seat(void *id, void *value, void *context) {
    (void)id;
    struct seat *seat = value;
    struct sweep *sweep = context;
    for (GSList *link = seat->watchers, *next; link; link = next) {
        next = link->next;
        struct watcher *watcher = link->data;
        if (errand_future_is_done(watcher->future)) {
            seat->watchers = g_slist_delete_link(seat->watchers, link);
            watcher_destroy(watcher);
        } else if (++watcher->sweeps > 1) {
            note_lingerer(sweep, seat, watcher);
        }
    }
    if (seat->watchers && !seat->expected)
        g_array_append_val(sweep->ids, seat->id);
    return !seat->watchers && seat->bytes == 0;
}

bool waiting_room_sweep(struct waiting_room *room, const GPtrArray *routes, GArray *ids) {
    struct sweep sweep = {room, routes, ids, false};
    g_hash_table_foreach_remove(room->seats, sweep_seat, &sweep);
    return sweep.has_lingerer;
}
