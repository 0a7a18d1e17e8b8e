/* Finds a keeper's descendants in /proc, without allocating. */
#include "handlers/child/keeper.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct lineage {
    pid_t parent, group;
};

/* All zero if the process has gone. */
static struct lineage lineage_of(pid_t pid) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (struct lineage){0};
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';

    /* "pid (name) S parent group ...", where the name may hold anything. */
    char *field = strrchr(text, ')');
    if (!field)
        return (struct lineage){0};
    pid_t parent = (pid_t)strtol(field + strlen(") S"), &field, 10);
    return (struct lineage){parent, (pid_t)strtol(field, NULL, 10)};
}

static bool descends_from(struct lineage lineage, pid_t ancestor) {
    while (lineage.parent > 1 && lineage.parent != ancestor)
        lineage = lineage_of(lineage.parent);
    return lineage.parent == ancestor;
}

void signal_descendants(int signal, pid_t spared) {
    int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (proc < 0)
        return;
    alignas(struct dirent64) char entries[8192];
    ssize_t size;
    while ((size = getdents64(proc, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            at += entry->d_reclen;
            pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
            if (pid <= 0)
                continue;
            struct lineage lineage = lineage_of(pid);
            if (lineage.group != spared && descends_from(lineage, getpid()))
                kill(pid, signal);
        }
    }
    close(proc);
}
