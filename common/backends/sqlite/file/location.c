#include "backends/sqlite/file/location.h"

#include "backends/sqlite/file/inode.h"

#include <glib.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>

/* Each of these keeps a mapped file's pages on one machine, so two machines would each have their
 * own index of the log. The numbers without a name are in the file systems' own sources. */
static const struct {
    uint32_t magic;
    const char *name;
} networked[] = {
    {NFS_SUPER_MAGIC, "NFS"},     {SMB_SUPER_MAGIC, "SMB"}, {0xff534d42, "SMB"},
    {0xfe534d42, "SMB"},          {V9FS_MAGIC, "9p"},       {0x00c36400, "CephFS"},
    {AFS_SUPER_MAGIC, "AFS"},     {AFS_FS_MAGIC, "AFS"},    {CODA_SUPER_MAGIC, "Coda"},
    {0x0bd00bd0, "Lustre"},       {0x47504653, "GPFS"},     {0x01161970, "GFS2"},
    {OCFS2_SUPER_MAGIC, "OCFS2"},
};

static const char *network_under(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    struct statfs system;
    if (statfs(path, &system) != 0 && statfs(folder, &system) != 0)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(networked); i++)
        if ((uint32_t)system.f_type == networked[i].magic)
            return networked[i].name;
    return NULL;
}

errand_status location_check(const char *path) {
    const char *network = network_under(path);
    if (network)
        return errand_fail(ERRAND_INVALID,
                           "%s is on a network file system (%s), where SQLite's log can lose "
                           "jobs; use a local disk, or kafka mode for several machines",
                           path, network);
    if (inode_look(path).is_mount_point && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return errand_fail(ERRAND_INVALID,
                           "%s is mounted by itself, so its latest jobs would be in a log that "
                           "nobody else sees; mount its folder instead",
                           path);
    return ERRAND_OK;
}
