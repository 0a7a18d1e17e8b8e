/* Which jobs an operation is about, as a command's flags or a URL's parameters say it. */
#pragma once

#include <errand/admin.h>

#include <glib.h>

/* Start from zero. It points into the strings that it was given. */
struct query {
    errand_filter filter;
    GArray *ids;
    GHashTable *named; /* an id that is given twice counts once */
    bool all;          /* an action may take every job that matches */
};

/* `name` is handler, queue, state, id, since, error, contains, after, limit, all or dry-run. */
errand_status query_set(struct query *query, const char *name, const char *value);
void query_finish(struct query *query);

errand_status parse_id(const char *text, errand_id *id);
