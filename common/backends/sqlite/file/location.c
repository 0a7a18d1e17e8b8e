#include "backends/sqlite/file/location.h"

#include "backends/sqlite/file/inode.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

/* On each of these, two machines would each have their own index of the log. 9p and virtiofs are
 * not here, since sandboxes and virtual machines use them for disks that only they have. */
static const char *const networked[] = {
    "nfs",       "nfs4",         "cifs",        "smb3",           "ceph",           "afs",
    "lustre",    "gpfs",         "beegfs",      "gfs2",           "ocfs2",          "fuse.sshfs",
    "fuse.s3fs", "fuse.gcsfuse", "fuse.rclone", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.juicefs",
    NULL};

/* A line of mountinfo is like "36 35 98:0 / /mnt rw master:1 - ext3 /dev/root rw", with any space
 * in a path escaped. Unlike statfs(), it tells one FUSE file system from another. */
static char *file_system_of(const struct statx *file) {
    g_autofree char *device = g_strdup_printf(" %u:%u ", file->stx_dev_major, file->stx_dev_minor);
    g_autofree char *mounts = NULL;
    if (!g_file_get_contents("/proc/self/mountinfo", &mounts, NULL, NULL))
        return NULL;
    const char *line = strstr(mounts, device), *type = line ? strstr(line, " - ") : NULL;
    return type ? g_strndup(type + 3, strcspn(type + 3, " ")) : NULL;
}

errand_status location_check(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    struct statx file;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, 0, &file) != 0 &&
        statx(AT_FDCWD, folder, AT_STATX_DONT_SYNC, 0, &file) != 0)
        return ERRAND_OK; /* opening it will say why not */
    g_autofree char *type = file_system_of(&file);
    if (type && g_strv_contains(networked, type))
        return errand_fail(ERRAND_INVALID,
                           "%s is on a network file system (%s), where SQLite's log can lose "
                           "jobs; use a local disk, or kafka mode for several machines",
                           path, type);
    if (inode_look(path).is_mount_point && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return errand_fail(ERRAND_INVALID,
                           "%s is mounted by itself, so its latest jobs would be in a log that "
                           "nobody else sees; mount its folder instead",
                           path);
    return ERRAND_OK;
}
