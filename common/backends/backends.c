#include "backends/backends.h"

#include "backends/kafka/backend.h"
#include "backends/memory/backend.h"
#include "backends/sqlite/backend.h"
#include "job/names.h"

static const struct backend_kind *const kinds[] = {
    &memory_kind, &sqlite_kind,
#ifdef ERRAND_WITH_KAFKA
    &kafka_kind,  &kafka_outbox_kind,
#endif
    NULL,
};

/* NULL if this build lacks it. */
static const struct backend_kind *kind_for(const struct settings *settings) {
#ifdef ERRAND_WITH_KAFKA
    if (settings->mode == MODE_KAFKA && settings->kafka.outbox)
        return &kafka_outbox_kind;
#endif
    const struct backend_kind *const *kind = kinds;
    while (*kind && (*kind)->mode != settings->mode)
        kind++;
    return *kind;
}

errand_status backend_check(const struct settings *settings) {
    const struct backend_kind *kind = kind_for(settings);
    if (!kind)
        return errand_fail(ERRAND_UNSUPPORTED, "this errand was built without %s mode",
                           mode_name(settings->mode));
    return kind->check ? kind->check(settings) : ERRAND_OK;
}

errand_status backend_open(const struct settings *settings, struct backend_host host,
                           struct backend **out) {
    const struct backend_kind *kind = kind_for(settings);
    errand_status status = backend_check(settings);
    if (status || (status = kind->open(settings, host, out)))
        return status;
    (*out)->kind = kind;
    (*out)->all_kinds = kinds;
    return ERRAND_OK;
}
