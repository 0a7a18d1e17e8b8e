/* Reads /proc/locks. Asking fcntl() would take a descriptor of SQLite's index file, and closing
 * that would drop this process's own locks on it. */
#include "backends/sqlite/file/holder.h"

#include "text/format.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* See "WAL Locks" in https://sqlite.org/walformat.html. */
enum { WRITE_LOCK_BYTE = 120 };

enum { KIND = 1, ACCESS = 3, PID, INODE, FIRST_BYTE, LAST_BYTE, FIELDS };

/* A line is like "1: POSIX  ADVISORY  WRITE 812 fe:00:1234 120 120". The device is not compared,
 * because btrfs and overlayfs give stat() another one. */
static long holder_in(char *line, const char *inode_suffix) {
    char *fields[FIELDS], *rest = NULL;
    for (int i = 0; i < FIELDS; i++)
        if (!(fields[i] = strtok_r(i ? NULL : line, " ", &rest)))
            return 0;
    bool is_match = g_str_equal(fields[KIND], "POSIX") && g_str_equal(fields[ACCESS], "WRITE") &&
                    g_str_has_suffix(fields[INODE], inode_suffix) &&
                    g_ascii_strtoll(fields[FIRST_BYTE], NULL, 10) <= WRITE_LOCK_BYTE &&
                    g_ascii_strtoll(fields[LAST_BYTE], NULL, 10) >= WRITE_LOCK_BYTE;
    return is_match ? g_ascii_strtoll(fields[PID], NULL, 10) : 0;
}

static long find_holder(const char *database_path) {
    g_autofree char *index_path = g_strconcat(database_path, "-shm", NULL), *locks = NULL;
    struct stat index;
    if (stat(index_path, &index) != 0 || !g_file_get_contents("/proc/locks", &locks, NULL, NULL))
        return 0;
    g_autofree char *suffix = g_strdup_printf(":%ju", (uintmax_t)index.st_ino);
    g_auto(GStrv) lines = g_strsplit(locks, "\n", -1);
    long pid = 0;
    for (char **line = lines; *line && pid <= 0; line++)
        pid = holder_in(*line, suffix);
    return pid;
}

char *holder_describe(const char *database_path) {
    long pid = find_holder(database_path);
    g_autofree char *path = g_strdup_printf("/proc/%ld/stat", pid), *status = NULL;
    if (pid <= 0 || !g_file_get_contents(path, &status, NULL, NULL))
        return g_strdup("another program");
    /* It begins "812 (name) S", and the name may hold anything. */
    const char *start = strchr(status, '(') + 1, *end = strrchr(status, ')');
    g_autofree char *name = format_safe(start, end - start, 0);
    return g_strdup_printf("process %ld (%s)%s", pid, name,
                           g_ascii_toupper(end[2]) == 'T'
                               ? ", which is stopped and must be continued or killed,"
                               : "");
}
