/* A temporary file for what would not fit in bounded memory. It has no name, and is made at the
 * first write. */
#pragma once

#include <errand/status.h>

#include <stdbool.h>
#include <stddef.h>

/* All zero is empty. */
struct spool {
    bool is_open;
    int fd;
};

errand_status spool_write(struct spool *spool, size_t offset, const void *bytes, size_t size);

/* Reads bytes that have been written. */
errand_status spool_read(const struct spool *spool, size_t offset, void *bytes, size_t size);

void spool_finish(struct spool *spool);
