/* Puts a backup in the store's place with one rename, under the write lock. Every other process
 * notices at its next transaction, and follows (file/follow.h). */
#include "backends/sqlite/backend.h"
#include "backends/sqlite/backup/backup.h"
#include "backends/sqlite/file/follow.h"
#include "backends/sqlite/file/location.h"
#include "backends/sqlite/file/side_files.h"
#include "backends/sqlite/file/soundness.h"
#include "backends/sqlite/file/users.h"
#include "job/clock.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct restore {
    struct copy copy;
    struct file file;
    struct db db;
    errand_backup_info *info;
    bool had_store;
    char *old_path, *old_log_path; /* where the store that is replaced is kept */
};

static errand_status fail_to(const char *what, const char *path) {
    return errand_fail(ERRAND_UNAVAILABLE, "cannot %s %s: %s", what, path, g_strerror(errno));
}

/* Whoever could use the store can use it afterwards, also if root restores it. */
static errand_status take_owner_and_mode(const struct restore *restore) {
    struct stat store;
    int fd = restore->copy.fd;
    if (stat(restore->file.path, &store) != 0 ||
        fchown(fd, geteuid() == 0 ? store.st_uid : (uid_t)-1, store.st_gid) != 0 ||
        fchmod(fd, store.st_mode & 0666) != 0)
        return fail_to("give the backup the owner and mode of", restore->file.path);
    return ERRAND_OK;
}

static errand_status keep_old_store(struct restore *restore) {
    g_autofree char *old_index_path = g_strconcat(restore->old_path, "-shm", NULL);
    g_autofree char *old_board_path = g_strconcat(restore->old_path, "-errand", NULL);
    unlink(restore->old_log_path);
    unlink(old_index_path);
    unlink(old_board_path);
    unlink(restore->old_path);
    if (link(restore->file.path, restore->old_path) != 0)
        return fail_to("keep the old store as", restore->old_path);
    restore->info->kept_old_store = true;
    return ERRAND_OK;
}

static errand_status swap(struct restore *restore) {
    struct file *file = &restore->file;
    int64_t give_up_ms = clock_steady_ms() + LOCK_WAIT_MS;
    errand_status status = take_owner_and_mode(restore);
    if (status || (!file->board.shared && (status = board_open(&file->board, file->path))))
        return status;
    while (!users_take_turn(file)) {
        if (clock_steady_ms() >= give_up_ms)
            return errand_fail(ERRAND_UNAVAILABLE, "another process is replacing %s", file->path);
        g_usleep(1000);
    }
    if (restore->had_store)
        status = keep_old_store(restore);
    if (!status && !(status = copy_publish(&restore->copy)))
        status = side_files_remove(file, inode_id_of_open(restore->copy.fd),
                                   restore->had_store ? restore->old_log_path : NULL);
    users_end_turn(file);
    return status;
}

static errand_status swap_between_commits(struct restore *restore) {
    struct db *db = &restore->db;
    db_begin_write(db, clock_steady_ms() + LOCK_WAIT_MS);
    errand_status status = db->status ? ERRAND_OK : swap(restore);
    if (status)
        db_fail(db, status, "%s", errand_last_error());
    return db_end(db);
}

/* An application that has the file open would go on writing to the old one. */
static errand_status swap_damaged(struct restore *restore, bool is_shared) {
    struct db db;
    errand_status status = db_open(&db, restore->file.path, NULL);
    if (status)
        return status;
    bool is_in_use = is_shared && users_hold_sqlite_lock(&db);
    db_close(&db);
    if (is_in_use)
        return errand_fail(ERRAND_REJECTED,
                           "%s is damaged, so the application's tables must be restored too; stop "
                           "every program that has it open first",
                           restore->file.path);
    return swap(restore);
}

static errand_status put_in_place(struct restore *restore, const struct settings *settings) {
    struct db *db = &restore->db;
    bool may_be_shared = settings->share_db || restore->info->other_tables > 0;
    errand_status status = file_open(&restore->file, settings, db);
    if (status)
        return restore->file.is_damaged ? swap_damaged(restore, may_be_shared) : status;

    db_begin_read(db);
    bool is_shared = db_execute(db, "SELECT count(*) FROM sqlite_schema WHERE " IS_APPLICATIONS);
    if (is_shared)
        soundness_check(db);
    if ((status = db_end(db)) && db->cause == CAUSE_DAMAGE) {
        follow_finish(&restore->file);
        return swap_damaged(restore, is_shared || may_be_shared);
    }
    if (status)
        return status;
    restore->info->kept_other_tables = is_shared;
    return is_shared ? tables_replace(db, &restore->copy) : swap_between_commits(restore);
}

/* The first to open the new file gives it a log and ends its workers. */
static errand_status open_once(const struct settings *settings) {
    struct file file = {.adopt = adopt_file};
    struct db db;
    errand_status status = file_open(&file, settings, &db);
    file_close(&file);
    return status;
}

errand_status sqlite_restore(const struct settings *settings, const char *path,
                             errand_backup_info *info) {
    errand_status status = location_check(settings->db);
    if (status)
        return status;
    g_autofree char *store_path = copy_resolve(settings->db);
    g_autofree char *old_path = g_strconcat(store_path, ERRAND_REPLACED_SUFFIX, NULL);
    g_autofree char *old_log_path = g_strconcat(old_path, "-wal", NULL);
    struct restore restore = {
        .file.adopt = adopt_file, .info = info, .old_path = old_path, .old_log_path = old_log_path};
    if (!(status = copy_init(&restore.copy, store_path)) &&
        !(status = stage_backup(&restore.copy, path, info))) {
        restore.had_store = inode_look(store_path).size > 0;
        if (fsync(restore.copy.fd) != 0) /* now, while no lock is held */
            status = fail_to("write", restore.copy.path);
        else {
            status = put_in_place(&restore, settings);
            file_close(&restore.file);
        }
    }
    copy_finish(&restore.copy);
    if (inode_look(old_log_path).size == 0)
        unlink(old_log_path);
    return status ? status : open_once(settings);
}
