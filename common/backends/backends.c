#include "backends/backends.h"

#include "backends/kafka/backend.h"
#include "backends/memory/backend.h"
#include "backends/sqlite/backend.h"
#include "job/names.h"

static backend_opener *const openers[MODE_COUNT] = {
    [MODE_MEMORY] = memory_backend_open,
    [MODE_SQLITE] = sqlite_backend_open,
#ifdef ERRAND_WITH_KAFKA
    [MODE_KAFKA] = kafka_backend_open,
#endif
};

errand_status backend_check(const struct settings *settings) {
#ifdef ERRAND_WITH_KAFKA
    if (settings->mode == MODE_KAFKA)
        return kafka_backend_check(settings);
#endif
    if (!openers[settings->mode])
        return errand_fail(ERRAND_UNSUPPORTED, "this errand was built without %s mode",
                           mode_name(settings->mode));
    return ERRAND_OK;
}

errand_status backend_open(const struct settings *settings, struct backend_host host,
                           struct backend **out) {
    errand_status status = backend_check(settings);
    return status ? status : openers[settings->mode](settings, host, out);
}
