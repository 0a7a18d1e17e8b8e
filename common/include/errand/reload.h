/* Changing the configuration of a worker that is running. */
#ifndef ERRAND_RELOAD_H
#define ERRAND_RELOAD_H

#include <errand/errand.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts if need be, and then takes over the config's handlers, executors, resources and schedules,
 * and its `keep` and `await-termination`. Running jobs end as they began, and none is lost or
 * repeated. After errand_register_configured(e, NULL), handlers are also added and dropped.
 *
 * On failure nothing has changed. It fails for another mode or store, which needs a new handle. The
 * listener stays. Not for a handler, a listener or a future's callback to call. */
ERRAND_API errand_status errand_reload(errand *e, const errand_config *config);

#ifdef __cplusplus
}
#endif

#endif
