/* Ctrl-Z in a program that has several threads. */
#ifndef ERRAND_SUSPEND_H
#define ERRAND_SUSPEND_H

#include <errand/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For a handler of SIGTSTP to call. Stops the process as Ctrl-Z does, but between commits, so that
 * it leaves no store locked. If a commit is long, the call returns first and the stop follows. */
ERRAND_API void errand_suspend(void);

#ifdef __cplusplus
}
#endif

#endif
