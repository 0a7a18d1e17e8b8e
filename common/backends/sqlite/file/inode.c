#include "backends/sqlite/file/inode.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { ID_FIELDS = STATX_INO | STATX_BTIME };

static uint64_t hash_time(uint64_t seed, struct statx_timestamp time) {
    return hash_in(hash_in(hash_in(1, seed), time.tv_sec), time.tv_nsec) | 1;
}

/* A new file often gets the number of one that was just removed, so its birth counts too. */
static uint64_t id_from(const struct statx *file) {
    return hash_time(file->stx_ino,
                     file->stx_mask & STATX_BTIME ? file->stx_btime : (struct statx_timestamp){0});
}

struct inode inode_look(const char *path) {
    struct statx file;
    if (statx(AT_FDCWD, path, 0, ID_FIELDS | STATX_MTIME | STATX_SIZE | STATX_NLINK, &file) != 0)
        return (struct inode){0};
    return (struct inode){id_from(&file), hash_time(file.stx_size, file.stx_mtime),
                          (int64_t)file.stx_size, file.stx_nlink,
                          file.stx_attributes & STATX_ATTR_MOUNT_ROOT};
}

uint64_t inode_id(const char *path) {
    struct statx file;
    return statx(AT_FDCWD, path, 0, ID_FIELDS, &file) == 0 ? id_from(&file) : 0;
}

uint64_t inode_id_of_open(int fd) {
    struct statx file;
    return statx(fd, "", AT_EMPTY_PATH, ID_FIELDS, &file) == 0 ? id_from(&file) : 0;
}
