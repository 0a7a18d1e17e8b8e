#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

static errand_status refuse(int error) {
    return errand_fail(ERRAND_UNAVAILABLE,
                       "cannot use a temporary file in %s (TMPDIR names another folder): %s",
                       g_get_tmp_dir(), g_strerror(error));
}

static errand_status spool_open(struct spool *spool) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "errand-XXXXXX", NULL);
    spool->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (spool->fd < 0)
        return refuse(errno);
    spool->is_open = true;
    unlink(path);
    return ERRAND_OK;
}

errand_status spool_write(struct spool *spool, size_t offset, const void *bytes, size_t size) {
    errand_status status = spool->is_open ? ERRAND_OK : spool_open(spool);
    for (size_t done = 0; status == ERRAND_OK && done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pwrite(spool->fd, (const char *)bytes + done, size - done, (off_t)(offset + done)));
        if (count < 0)
            return refuse(errno);
        done += count;
    }
    return status;
}

errand_status spool_read(const struct spool *spool, size_t offset, void *bytes, size_t size) {
    ssize_t count = TEMP_FAILURE_RETRY(pread(spool->fd, bytes, size, (off_t)offset));
    return count == (ssize_t)size ? ERRAND_OK : refuse(count < 0 ? errno : EIO);
}

void spool_finish(struct spool *spool) {
    if (spool->is_open)
        close(spool->fd);
}
