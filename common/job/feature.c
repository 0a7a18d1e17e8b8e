#include "job/feature.h"

errand_status feature_require(const struct backend *backend, enum feature feature,
                              const char *what) {
    if (backend_has(backend, feature))
        return ERRAND_OK;
    g_autoptr(GString) able = g_string_new(NULL);
    enum mode last = MODE_COUNT;
    for (const struct backend_kind *const *kind = backend->all_kinds; *kind; kind++) {
        if (!((*kind)->features & feature) || (*kind)->mode == last)
            continue;
        g_string_append_printf(able, "%s%s", able->len ? " or " : "", (*kind)->name);
        last = (*kind)->mode;
    }
    return errand_fail(ERRAND_UNSUPPORTED, "%s is not available in %s; it needs %s", what,
                       backend->kind->name, able->str);
}
