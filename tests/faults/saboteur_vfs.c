/* An SQLite VFS whose disk fails on demand, and that can lose power.
 *
 * Before each change to the database or its WAL, it saves the old bytes in ./unsynced-INODE, which
 * all processes share and a sync empties. Undoing those changes is a power cut. The inode names it
 * because a restore gives the same name to another file. */
#include "saboteur.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* unsynced-INODE has the offset of its own end, then each of these followed by `size` old bytes.
 * The end moves last, so a process that is killed half way leaves no torn entry. */
struct change {
    int64_t offset, size, file_size, steady_us;
};

/* Follows the real VFS's own struct, so the methods that are not replaced work as they are. */
struct shim {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    int unsynced;
};

static sqlite3_vfs *real_vfs;

static struct shim *shim_of(sqlite3_file *file) {
    return (struct shim *)((char *)file + real_vfs->szOsFile);
}

static void write_at(int file, const void *data, int64_t size, int64_t offset) {
    if (pwrite(file, data, size, offset) != size)
        abort();
}

static int open_unsynced(const char *name) {
    struct stat status = {0};
    stat(name, &status);
    char *path = sqlite3_mprintf("unsynced-%llu", (unsigned long long)status.st_ino);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    sqlite3_free(path);
    return file;
}

static void forget_changes(int unsynced) {
    const int64_t end = sizeof end;
    flock(unsynced, LOCK_EX);
    write_at(unsynced, &end, sizeof end, 0);
    flock(unsynced, LOCK_UN);
}

static void save_old_bytes(sqlite3_file *file, int64_t offset, int64_t size) {
    const struct shim *shim = shim_of(file);
    sqlite3_int64 file_size = 0;
    shim->real->xFileSize(file, &file_size);
    if (size > file_size - offset)
        size = file_size > offset ? file_size - offset : 0;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);

    struct change *change = malloc(sizeof *change + size);
    *change = (struct change){offset, size, file_size, now.tv_sec * 1000000 + now.tv_nsec / 1000};
    for (int64_t done = 0; done < size; done += 1 << 16)
        shim->real->xRead(file, (char *)(change + 1) + done,
                          size - done < 1 << 16 ? (int)(size - done) : 1 << 16, offset + done);
    int64_t end;
    if (pread(shim->unsynced, &end, sizeof end, 0) != sizeof end)
        end = sizeof end;
    write_at(shim->unsynced, change, (int64_t)sizeof *change + size, end);
    end += (int64_t)sizeof *change + size;
    write_at(shim->unsynced, &end, sizeof end, 0);
    free(change);
}

static int shim_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset) {
    int error = (int)switches->write_error;
    if (error)
        return error;
    const struct shim *shim = shim_of(file);
    flock(shim->unsynced, LOCK_EX);
    save_old_bytes(file, offset, size);
    int code = shim->real->xWrite(file, data, size, offset);
    flock(shim->unsynced, LOCK_UN);
    return code;
}

static int shim_truncate(sqlite3_file *file, sqlite3_int64 size) {
    const struct shim *shim = shim_of(file);
    flock(shim->unsynced, LOCK_EX);
    save_old_bytes(file, size, INT64_MAX);
    int code = shim->real->xTruncate(file, size);
    flock(shim->unsynced, LOCK_UN);
    return code;
}

static int shim_sync(sqlite3_file *file, int flags) {
    while (switches->sync_hangs)
        usleep(1000);
    int error = (int)switches->sync_error;
    if (error)
        return error;
    forget_changes(shim_of(file)->unsynced);
    return shim_of(file)->real->xSync(file, flags);
}

static int shim_read(sqlite3_file *file, void *data, int size, sqlite3_int64 offset) {
    int error = (int)switches->read_error;
    return error ? error : shim_of(file)->real->xRead(file, data, size, offset);
}

static int shim_close(sqlite3_file *file) {
    close(shim_of(file)->unsynced);
    return shim_of(file)->real->xClose(file);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *got) {
    (void)vfs;
    int code = real_vfs->xOpen(real_vfs, name, file, flags, got);
    if (code || !name || !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)))
        return code;
    struct shim *shim = shim_of(file);
    *shim = (struct shim){*file->pMethods, file->pMethods, open_unsynced(name)};
    sqlite3_int64 size;
    if (shim->real->xFileSize(file, &size) == SQLITE_OK && size == 0)
        forget_changes(shim->unsynced); /* they may be those of an earlier file with this inode */
    shim->methods.xWrite = shim_write;
    shim->methods.xTruncate = shim_truncate;
    shim->methods.xSync = shim_sync;
    shim->methods.xRead = shim_read;
    shim->methods.xClose = shim_close;
    file->pMethods = &shim->methods;
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *name, int sync_folder) {
    (void)vfs;
    int unsynced = open_unsynced(name);
    forget_changes(unsynced);
    close(unsynced);
    return real_vfs->xDelete(real_vfs, name, sync_folder);
}

__attribute__((constructor)) static void become_default(void) {
    static sqlite3_vfs vfs;
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "saboteur";
    vfs.szOsFile += sizeof(struct shim);
    vfs.xOpen = open_file;
    vfs.xDelete = delete_file;
    sqlite3_vfs_register(&vfs, 1);
}
