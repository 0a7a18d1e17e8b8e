/* Copies of a store. */
#ifndef ERRAND_BACKUP_H
#define ERRAND_BACKUP_H

#include <errand/errand.h>

#ifdef __cplusplus
extern "C" {
#endif

ERRAND_API errand_status errand_backup(errand *e, const char *path);

#ifdef __cplusplus
}
#endif

#endif
