#include "job/names.h"

#include <errand/admin.h>

#include <string.h>
#include <unistd.h>

errand_status name_check(const char *what, const char *name) {
    if (!name || !*name)
        return errand_fail(ERRAND_INVALID, "the %s name is empty", what);
    size_t valid = 0;
    while (g_ascii_isalnum(name[valid]) || (valid > 0 && name[valid] && strchr("-_.", name[valid])))
        valid++;
    if (valid > ERRAND_NAME_MAX)
        return errand_fail(ERRAND_INVALID, "the %s name is over the limit of %d characters", what,
                           ERRAND_NAME_MAX);
    if (!name[valid])
        return ERRAND_OK;
    g_autofree char *start = g_strndup(name, ERRAND_NAME_MAX);
    g_autofree char *shown = g_strescape(start, NULL);
    return errand_fail(ERRAND_INVALID,
                       "bad %s name \"%s\": start with a letter or digit, and go on with those or "
                       "'-', '_' and '.'",
                       what, shown);
}

const char *const mode_names[] = {"memory", "sqlite", "kafka", NULL};

const char *mode_name(enum mode mode) {
    return mode_names[mode];
}

const char *errand_state_name(errand_state state) {
    static const char *const names[] = {NULL,   "ready", "delayed",  "running",
                                        "done", "dead",  "cancelled"};
    return (size_t)state < G_N_ELEMENTS(names) ? names[state] : NULL;
}

char *worker_name_create(void) {
    return g_strdup_printf("%s:%d", g_get_host_name(), getpid());
}
