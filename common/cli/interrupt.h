/* SIGINT and SIGTERM: the first asks for a graceful stop, the second ends the process. */
#pragma once

#include <errand/errand.h>

/* The first signal then calls errand_stop(e), until interrupt_detach(). */
errand_status interrupt_install(errand *e);

/* Returns once `e` may be closed. */
void interrupt_detach(void);

/* ERRAND_CANCELLED once a signal has come. */
errand_status interrupt_check(void);

/* Waits until `fd` is readable or a signal has come. False if `timeout_ms` passed first. */
bool interrupt_poll(int fd, int timeout_ms);
