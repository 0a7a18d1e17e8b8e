#include "backends/sqlite/backup/copy.h"

#include "backends/sqlite/file/inode.h"
#include "backends/sqlite/file/soundness.h"
#include "backends/sqlite/format/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FORMAT_VERSIONS_OFFSET = 18 };

static errand_status fail_to_write(const struct copy *copy) {
    return errand_fail(ERRAND_UNAVAILABLE, "cannot write %s: %s", copy->final_path,
                       g_strerror(errno));
}

static void remove_side_files(const struct copy *copy) {
    static const char *const suffixes[] = {"-wal", "-shm", "-journal", "-errand"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(copy->path, suffixes[i], NULL);
        unlink(path);
    }
}

/* SQLite's own locks are on other bytes. */
static errand_status open_locked(struct copy *copy, int flags) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    copy->fd = open(copy->path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (copy->fd < 0)
        return fail_to_write(copy);
    if ((fcntl(copy->fd, F_OFD_SETLK, &lock) != 0 && errno == EAGAIN) ||
        inode_id_of_open(copy->fd) != inode_id(copy->path))
        return errand_fail(ERRAND_REJECTED, "another backup or restore is writing %s",
                           copy->final_path);
    return ERRAND_OK;
}

errand_status copy_init(struct copy *copy, const char *final_path) {
    *copy = (struct copy){g_strconcat(final_path, ".errand-partial", NULL), g_strdup(final_path),
                          .fd = -1};
    errand_status status = ERRAND_OK;
    if (inode_id(copy->path) && !(status = open_locked(copy, 0))) {
        unlink(copy->path);
        close(copy->fd);
    }
    if (status || (status = open_locked(copy, O_CREAT | O_EXCL)))
        return status;
    copy->is_ours = true;
    remove_side_files(copy);
    return ERRAND_OK;
}

void copy_finish(struct copy *copy) {
    if (copy->is_ours) {
        remove_side_files(copy);
        unlink(copy->path);
    }
    if (copy->fd >= 0)
        close(copy->fd);
    g_free(copy->path);
    g_free(copy->final_path);
}

/* All pages in one step, since between steps any commit would make it start again. */
static void copy_pages(struct db *target, struct db *source) {
    db_execute(target, "PRAGMA journal_mode = OFF");
    sqlite3_backup *backup = sqlite3_backup_init(target->handle, "main", source->handle, "main");
    if (backup)
        sqlite3_backup_step(backup, -1);
    int code = backup ? sqlite3_backup_finish(backup) : sqlite3_errcode(target->handle);
    db_check(code == SQLITE_CORRUPT ? source : target, code);
}

errand_status copy_fill(struct copy *copy, struct db *source) {
    struct db target;
    errand_status status = db_open(&target, copy->path, "nolock=1");
    if (status)
        return status;
    target.path = copy->final_path;
    db_begin_read(source);
    db_execute(source, "SELECT count(*) FROM sqlite_schema");
    if (!source->status)
        copy_pages(&target, source);
    if (!(status = db_end(source)))
        status = db_take_error(&target);
    db_close(&target);
    /* The header came with the pages. This is how https://sqlite.org/c3ref/deserialize.html has it
     * say that there is no log. */
    if (!status && inode_look(copy->path).size > 0 &&
        pwrite(copy->fd, "\1\1", 2, FORMAT_VERSIONS_OFFSET) != 2)
        return fail_to_write(copy);
    return status;
}

static int64_t count_jobs(struct db *db, enum span_state first, enum span_state last) {
    return db_run(db, "SELECT sum(jobs) FROM errand_counts WHERE state BETWEEN ? AND ?",
                  number(first), number(last));
}

static errand_backup_info summarize(struct db *db) {
    if (!db_execute(db, "SELECT count(*) FROM sqlite_schema WHERE name = 'errand_format'"))
        db_fail(db, ERRAND_INVALID, "%s is not a backup of errand's: it has none of its tables",
                db->path);
    if (db_execute(db, "SELECT version FROM errand_format") > FORMAT_VERSION)
        db_fail(db, ERRAND_INVALID, "%s was written by a newer errand", db->path);
    soundness_check(db);
    return (errand_backup_info){
        .unfinished = count_jobs(db, SPAN_READY, SPAN_CANCELLING),
        .done = count_jobs(db, SPAN_DONE, SPAN_DONE),
        .dead = count_jobs(db, SPAN_DEAD, SPAN_DEAD),
        .cancelled = count_jobs(db, SPAN_CANCELLED, SPAN_CANCELLED),
        .other_tables = db_execute(
            db, "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND " IS_APPLICATIONS)};
}

errand_status copy_inspect(const struct copy *copy, const char *name, errand_backup_info *info) {
    struct db db;
    errand_status status = db_open(&db, copy->path, WITHOUT_LOG);
    if (status)
        return status;
    db.path = name;
    db_begin_read(&db);
    *info = summarize(&db);
    info->bytes = inode_look(copy->path).size;
    status = db_end(&db);
    db_close(&db);
    return status;
}

errand_status copy_publish(struct copy *copy) {
    remove_side_files(copy);
    if (fsync(copy->fd) != 0 || rename(copy->path, copy->final_path) != 0)
        return fail_to_write(copy);
    copy->is_ours = false;
    g_autofree char *folder = g_path_get_dirname(copy->final_path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    errand_status status = fd >= 0 && fsync(fd) == 0 ? ERRAND_OK : fail_to_write(copy);
    if (fd >= 0)
        close(fd);
    return status;
}

char *copy_resolve(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *whole = realpath(path, NULL), *real_folder = realpath(folder, NULL);
    if (whole || !real_folder)
        return g_strdup(whole ? whole : path);
    return g_build_filename(real_folder, name, NULL);
}
