/* A running program and its three pipes. One thread at a time uses it, child_stop() aside. */
#pragma once

#include "handlers/launcher.h"

struct child {
    struct launcher *launcher;
    int keeper;
    int input, output, errors; /* each is -1 once closed */
    int watcher;               /* an epoll of the keeper, `output` and `errors` */
    int input_reader;          /* held, so that no write can raise SIGPIPE */

    const char *unsent; /* set these two, and child_step() writes them to its input */
    size_t unsent_size;
    GString *out, *err; /* child_step() appends what it reads; the caller trims them */

    bool stopped; /* child_stop() was called */
    bool ended;   /* with all that it started, and all its output has been read */
    bool reported;
    int status; /* as from wait(), if reported */
};

errand_status child_init(struct child *child, struct launcher *launcher, const errand_job *job,
                         const char *argument);
/* If it has not ended, dismisses it and waits. */
void child_finish(struct child *child);

/* Writes what it can. If that is not the last of `unsent`, waits for something to happen. */
void child_step(struct child *child);

void child_close_input(struct child *child);
/* Bytes that were written and that it has not read. */
size_t child_unread(const struct child *child);

/* Ends its input, and stops it unless it then ends by itself. Does not wait. */
void child_dismiss(struct child *child);

/* SIGTERM now and SIGKILL later. Takes a struct child; fit for errand_job_on_stop(). */
void child_stop(void *child);

/* Keeps only as much of the end of `err` as an error can hold. */
void child_trim_errors(struct child *child);

/* How it ended, followed by the end of `err`. */
char *child_describe_end(struct child *child);
