#include "operations/query.h"

#include "text/format.h"
#include "text/parse.h"

#include <string.h>

errand_status parse_id(const char *text, errand_id *id) {
    if (!*text || strlen(text) >= sizeof id->text || !g_str_is_ascii(text)) {
        g_autofree char *quoted = format_quoted(text);
        return errand_fail(ERRAND_INVALID, "%s is not a job id", quoted);
    }
    *id = (errand_id){0};
    g_strlcpy(id->text, text, sizeof id->text);
    return ERRAND_OK;
}

static errand_status add_id(struct query *query, const char *text) {
    errand_id id;
    errand_status status = parse_id(text, &id);
    if (status != ERRAND_OK)
        return status;
    if (!query->ids) {
        query->ids = g_array_new(false, false, sizeof id);
        query->named = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (!g_hash_table_add(query->named, (char *)text))
        return ERRAND_OK;
    g_array_append_val(query->ids, id);
    query->filter.ids = (const errand_id *)query->ids->data;
    query->filter.id_count = query->ids->len;
    return ERRAND_OK;
}

static errand_status set_state(errand_filter *filter, const char *text) {
    const char *names[ERRAND_STATE_CANCELLED + 1] = {NULL};
    for (errand_state state = ERRAND_STATE_READY; state <= ERRAND_STATE_CANCELLED; state++)
        names[state - ERRAND_STATE_READY] = errand_state_name(state);
    int index = 0;
    errand_status status = parse_choice("state", text, names, &index);
    if (status == ERRAND_OK)
        filter->state = ERRAND_STATE_READY + index;
    return status;
}

/* A time, or how long ago. */
static errand_status set_since(errand_filter *filter, const char *text) {
    int64_t ms = 0;
    if (parse_duration(text, &ms) == ERRAND_OK) {
        ms = g_get_real_time() / 1000 - ms;
    } else if (parse_time(text, &ms) != ERRAND_OK) {
        g_autofree char *quoted = format_quoted(text);
        return errand_fail(ERRAND_INVALID,
                           "since: %s is neither an age such as 2h nor a time such as "
                           "2030-01-31T09:00:00Z",
                           quoted);
    }
    filter->since_ms = MAX(ms, 1); /* 0 would mean that it was not given */
    return ERRAND_OK;
}

static errand_status set_limit(errand_filter *filter, const char *text) {
    int64_t limit = 0;
    if (parse_integer(text, 1, INT32_MAX, &limit) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "limit: %s", errand_last_error());
    filter->limit = limit;
    return ERRAND_OK;
}

static const char **text_field(errand_filter *filter, const char *name) {
    const struct {
        const char *name;
        const char **field;
    } fields[] = {
        {"handler", &filter->handler},   {"queue", &filter->queue}, {"error", &filter->error},
        {"contains", &filter->contains}, {"after", &filter->after},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (g_str_equal(name, fields[i].name))
            return fields[i].field;
    return NULL;
}

errand_status query_set(struct query *query, const char *name, const char *value) {
    errand_filter *filter = &query->filter;
    /* An unset shell variable must not widen a delete to every job. */
    if (!*value)
        return errand_fail(ERRAND_INVALID, "%s is empty", name);
    if (g_str_equal(name, "id"))
        return add_id(query, value);
    if (g_str_equal(name, "state"))
        return set_state(filter, value);
    if (g_str_equal(name, "since"))
        return set_since(filter, value);
    if (g_str_equal(name, "limit"))
        return set_limit(filter, value);
    if (g_str_equal(name, "all") || g_str_equal(name, "dry-run")) {
        bool *flag = g_str_equal(name, "all") ? &query->all : &filter->dry_run;
        if (parse_boolean(value, flag) != ERRAND_OK)
            return errand_fail(ERRAND_INVALID, "%s: %s", name, errand_last_error());
        return ERRAND_OK;
    }
    const char **field = text_field(filter, name);
    g_assert(field);
    *field = value;
    return ERRAND_OK;
}

void query_finish(struct query *query) {
    g_clear_pointer(&query->ids, g_array_unref);
    g_clear_pointer(&query->named, g_hash_table_unref);
}
