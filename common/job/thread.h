/* Threads of errand's own, and waiting by the steady clock. */
#pragma once

#include <errand/status.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The thread takes none of the application's signals. `name` has at most 15 bytes. */
errand_status thread_create(pthread_t *thread, const char *name, void *(*run)(void *),
                            void *argument);

/* False if `until_ms` has come. INT64_MAX never does. */
bool cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t until_ms);
