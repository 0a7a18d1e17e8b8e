/* Tasks that run later, on any executor. One that is due while the executor is full waits for
 * room, whatever the rejection policy. Shutdown cancels those that are not due. */
#ifndef ERRAND_SCHEDULER_H
#define ERRAND_SCHEDULER_H

#include <errand/executor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* errand_executor_submit(), after a delay. */
ERRAND_API errand_status errand_executor_schedule_after(errand_executor *executor, errand_task task,
                                                        int64_t delay_ms, errand_future **future);

/* These two repeat until `future` is cancelled or the executor shuts down, and then call the
 * task's `dropped`. Runs never overlap. A failed run goes to on_error, and the next still comes. */

/* Run n is due at delay + n * period. Runs that are late follow each other at once. */
ERRAND_API errand_status errand_executor_schedule_at_fixed_rate(errand_executor *executor,
                                                                errand_task task, int64_t delay_ms,
                                                                int64_t period_ms,
                                                                errand_future **future);
/* Each run is due `pause_ms` after the last one ended. */
ERRAND_API errand_status errand_executor_schedule_with_fixed_delay(errand_executor *executor,
                                                                   errand_task task,
                                                                   int64_t delay_ms,
                                                                   int64_t pause_ms,
                                                                   errand_future **future);

#ifdef __cplusplus
}
#endif

#endif
