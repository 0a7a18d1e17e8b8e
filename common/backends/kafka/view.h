/* A job as an operator sees it, copied out of its record. */
#pragma once

#include "backends/kafka/survey.h"

struct view {
    errand_job_info info; /* its strings are the view's, and its names the route's */
    const struct route *route;
    const char *grave_key; /* of a dead job */
    int64_t written_ms;    /* of the record that the state comes from */
    GPtrArray *owned;
};

/* The state of a record in one of the topics that a handler reads, as far as that topic tells:
 * ERRAND_STATE_DONE may also mean that the job has moved on to another. */
errand_state standing_state(const struct standing *standing, const struct record *record,
                            int64_t now_ms);

/* `standing` is NULL for a record of the dead topic. */
struct view *view_create(const struct route *route, const struct standing *standing,
                         const struct record *record, errand_state state);
/* Takes the state, attempts and result from a record of the results topic. */
void view_add_outcome(struct view *view, const struct record *outcome);
/* Fills in `waiting_for`. */
void view_explain(struct view *view, const struct settings *settings, bool has_workers,
                  const char *down);
void view_destroy(struct view *view);

bool route_matches(const struct route *route, const errand_filter *filter);

typedef errand_status view_visitor(struct view *view, void *context);

/* list.c: each matching job, from filter->after and up to filter->limit. It ignores
 * filter->ids. With a limit of SIZE_MAX, even a payload search goes on to the end. */
errand_status views_list(struct kafka *kafka, const errand_filter *filter, view_visitor *visit,
                         void *context, errand_page *page);
/* lookup.c: each matching job of filter->ids, with its result. */
errand_status views_look_up(struct kafka *kafka, const errand_filter *filter, view_visitor *visit,
                            void *context);
