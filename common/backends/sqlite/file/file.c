/* Opens the database file: privately, and never across a fork. */
#include "backends/sqlite/file/file.h"

#include "backends/sqlite/file/attach.h"
#include "backends/sqlite/file/follow.h"
#include "backends/sqlite/file/location.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Held while a file is created too: closing that descriptor would drop another thread's locks. */
static pthread_mutex_t open_files_lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue open_files;

static errand_status create_and_resolve(const char *path, char **resolved) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    if ((fd < 0 && errno != EEXIST) || !(*resolved = realpath(path, NULL)))
        return errand_fail(ERRAND_UNAVAILABLE, "cannot open %s: %s", path, g_strerror(errno));
    return ERRAND_OK;
}

/* SQLite in a child believes that it holds the locks which its parent held, and takes none. */
static errand_status refuse_if_inherited(const char *path) {
    for (const GList *link = open_files.head; link; link = link->next) {
        const struct file *other = link->data;
        if (other->opener != getpid() && strcmp(other->path, path) == 0)
            return errand_fail(ERRAND_CLOSED,
                               "%s was open when this process was forked; open errand after the "
                               "fork, and close it before",
                               path);
    }
    return ERRAND_OK;
}

static errand_status enlist(struct file *file, const char *path) {
    pthread_mutex_lock(&open_files_lock);
    errand_status status = create_and_resolve(path, &file->path);
    if (!status)
        status = refuse_if_inherited(file->path);
    if (!status) {
        file->opener = getpid();
        file->in_process.data = file;
        g_queue_push_tail_link(&open_files, &file->in_process);
    }
    pthread_mutex_unlock(&open_files_lock);
    return status;
}

errand_status file_open(struct file *file, const struct settings *settings, struct db *first) {
    file->settings = settings;
    pthread_mutex_init(&file->lock, NULL);
    pthread_cond_init(&file->released, NULL);
    errand_status status = location_check(settings->db);
    if (status || (status = enlist(file, settings->db)))
        return status;
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *plain = g_canonicalize_filename(settings->db, folder);
    if (strcmp(plain, file->path) != 0)
        file->linked_path = g_path_is_absolute(settings->db)
                                ? g_strdup(settings->db)
                                : g_build_filename(folder, settings->db, NULL);
    file->log_path = g_strconcat(file->path, "-wal", NULL);
    file->index_path = g_strconcat(file->path, "-shm", NULL);
    file->board_path = g_strconcat(file->path, "-errand", NULL);
    file->first = first;
    *first = (struct db){0};
    if ((status = attach(file, true)))
        return status;
    first->durable = settings->durability == DURABILITY_POWER;
    follow_enlist(file, first);
    return ERRAND_OK;
}

errand_status file_connect(struct file *file, struct db *db) {
    *db = (struct db){0};
    follow_enlist(file, db);
    return ERRAND_OK;
}

void file_close(struct file *file) {
    if (file->connections)
        follow_finish(file);
    board_close(&file->board);
    pthread_mutex_lock(&open_files_lock);
    if (file->opener)
        g_queue_unlink(&open_files, &file->in_process);
    pthread_mutex_unlock(&open_files_lock);
    pthread_cond_destroy(&file->released);
    pthread_mutex_destroy(&file->lock);
    g_free(file->linked_path);
    g_free(file->log_path);
    g_free(file->index_path);
    g_free(file->board_path);
    free(file->path);
}
