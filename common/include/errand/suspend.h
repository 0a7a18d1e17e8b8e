/* Ctrl-Z in a program that has several threads. */
#ifndef ERRAND_SUSPEND_H
#define ERRAND_SUSPEND_H

#include <errand/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stops the process as Ctrl-Z does, but between commits, so that it leaves no store locked. Returns
 * once the process has been continued. It is meant to be called by a handler of SIGTSTP. */
ERRAND_API void errand_suspend(void);

#ifdef __cplusplus
}
#endif

#endif
