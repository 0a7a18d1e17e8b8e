/* The parameters in a request's URL. */
#include "http/routes.h"
#include "text/format.h"
#include "text/suggest.h"

#include <string.h>

struct reading {
    const struct exchange *exchange;
    parameter_setter set;
    void *target;
    unsigned seen; /* a bit for each of the route's parameters */
    errand_status status;
};

/* A + that was not escaped arrives as a space. Before a time's offset or a number, where no space
 * belongs, it is put back. */
static char *restore_plus(const char *name, const char *value) {
    char *restored = g_strdup(value);
    char *space = strrchr(restored, ' ');
    if (!space || !g_ascii_isdigit(space[1]))
        return restored;
    bool follows_clock = space > restored && g_ascii_isdigit(space[-1]) &&
                         strcspn(restored, ":T") < (size_t)(space - restored);
    if (g_str_equal(name, "priority") ? space == restored : follows_clock)
        *space = '+';
    return restored;
}

static errand_status set_parameter(struct reading *reading, const char *name, const char *value) {
    /* The setters keep no pointer into these. */
    static const char *const signed_values[] = {"at", "since", "priority", NULL};
    g_autofree char *restored =
        g_strv_contains(signed_values, name) ? restore_plus(name, value) : NULL;
    return reading->set(reading->target, name, restored ? restored : value);
}

static errand_status read_parameter(struct reading *reading, const char *name, const char *value) {
    const char *const *known = reading->exchange->route->parameters;
    for (unsigned i = 0; known[i]; i++) {
        if (!g_str_equal(name, known[i]))
            continue;
        if (reading->seen & 1U << i && !g_str_equal(name, "id"))
            return errand_fail(ERRAND_INVALID, "%s can be given only once", name);
        reading->seen |= 1U << i;
        return set_parameter(reading, name, value);
    }
    g_autofree char *quoted = format_quoted(name);
    g_autofree char *hint = suggest_hint(name, known);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    return errand_fail(ERRAND_INVALID, "unknown parameter %s%s; this path takes %s", quoted, hint,
                       *all ? all : "none");
}

static enum MHD_Result on_parameter(void *context, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                    const char *name, size_t name_size, const char *value,
                                    size_t size) {
    struct reading *reading = context;
    if (strlen(name) != name_size || (value && strlen(value) != size))
        reading->status = errand_fail(ERRAND_INVALID, "a parameter holds a NUL byte");
    else
        reading->status = read_parameter(reading, name, value ? value : "");
    return reading->status == ERRAND_OK ? MHD_YES : MHD_NO;
}

errand_status exchange_parameters(const struct exchange *exchange, parameter_setter set,
                                  void *target) {
    struct reading reading = {.exchange = exchange, .set = set, .target = target};
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, on_parameter,
                                &reading);
    return reading.status;
}
