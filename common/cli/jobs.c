#include "cli/jobs.h"

#include "text/parse.h"

#include <errand/admin.h>

#include <glib.h>

static errand_status parse_option(errand_request *request, const char *name, const char *text) {
    if (g_str_equal(name, "delay"))
        return parse_duration(text, &request->delay_ms);
    if (g_str_equal(name, "at"))
        return parse_time(text, &request->at_ms);
    g_assert(g_str_equal(name, "priority"));
    int64_t priority = 0;
    errand_status status = parse_integer(text, G_MININT, G_MAXINT, &priority);
    request->priority = (int)priority;
    return status;
}

errand_status request_set(errand_request *request, const char *name, const char *text) {
    if (parse_option(request, name, text) == ERRAND_OK)
        return ERRAND_OK;
    g_autofree char *why = g_strdup(errand_last_error());
    int64_t ms;
    const char *hint = "";
    if (g_str_equal(name, "delay") && parse_time(text, &ms) == ERRAND_OK)
        hint = "; for a time, the option is \"at\"";
    if (g_str_equal(name, "at") && parse_duration(text, &ms) == ERRAND_OK)
        hint = "; for a duration, the option is \"delay\"";
    return errand_fail(ERRAND_INVALID, "%s: %s%s", name, why, hint);
}

const char *outcome_name(errand_status status) {
    switch (status) {
    case ERRAND_OK:
    case ERRAND_TOO_LARGE: /* only its result was */
        return errand_state_name(ERRAND_STATE_DONE);
    case ERRAND_FAILED:
        return errand_state_name(ERRAND_STATE_DEAD);
    case ERRAND_CANCELLED:
        return errand_state_name(ERRAND_STATE_CANCELLED);
    default:
        return NULL;
    }
}
