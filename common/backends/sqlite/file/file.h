/* Opening the database file: privately, and never across a fork. */
#pragma once

#include "backends/sqlite/file/db.h"

struct file {
    char *path; /* absolute, with links resolved */
    struct board board;
    GList in_process;
    pid_t opener;
};

/* Leaves `first` open on the file, as a connection for writes that are acknowledged. */
errand_status file_open(struct file *file, const struct settings *settings, struct db *first);

/* Opens another connection, whose commits are not synced. */
errand_status file_connect(struct file *file, struct db *db);

/* After every connection is closed. */
void file_close(struct file *file);
