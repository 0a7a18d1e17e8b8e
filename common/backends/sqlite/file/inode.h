/* Which file a path leads to at this moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct inode {
    uint64_t id; /* 0 if there is no such file. It outlasts a reboot, and is not used again */

    /* Only from inode_look(). */
    uint64_t stamp; /* changes with every write, and is never 0 */
    int64_t size;
    uint32_t links;
    bool is_mount_point;
};

struct inode inode_look(const char *path);

/* Asks for no times, because Linux makes the next write to the file dearer once they are seen. */
uint64_t inode_id(const char *path);
uint64_t inode_id_of_open(int fd);

/* Folds a value into a hash. */
static inline uint64_t hash_in(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}
