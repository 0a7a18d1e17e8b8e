#include <errand/async.h>

#include "executor/system.h"

#include <string.h>

errand_status errand_async_submit(const char *executor, errand_task_fn run, const void *arguments,
                                  size_t size, errand_future **future) {
    void *copy = malloc(size);
    if (!copy)
        return fail_out_of_memory();
    errand_task task = {run, memcpy(copy, arguments, size), free};
    errand_status status = errand_executor_submit_to(executor, task, future);
    if (status != ERRAND_OK)
        free(copy);
    return status;
}
