/* A running program and its three pipes, served by the loop. */
#pragma once

#include "handlers/child/chatter.h"
#include "handlers/child/launcher.h"
#include "handlers/handlers.h"
#include "handlers/lines.h"

#include <stdatomic.h>

struct child;

struct child_events {
    void (*started)(struct child *child); /* may be NULL */
    void (*output)(struct child *child, const char *bytes, size_t size);
    /* It has gone with all that it started, and its output has been read. This calls
     * child_finish(). */
    void (*ended)(struct child *child);
};

struct child {
    /* Set before child_start(). */
    const struct runner_setup *setup;
    struct launcher *launcher;
    const struct child_events *events;
    const errand_job *job; /* the one that its log lines belong to, at any time; or NULL */

    struct watch keeper, input, output, errors; /* a descriptor is -1 once it is closed */
    int input_reader;                           /* held, to see how much is unread */
    const char *unsent;
    size_t unsent_size;
    bool closes_input; /* once all has been sent */

    struct line_reader error_lines;
    struct chatter chatter;
    GString *output_excerpt, *error_excerpt; /* for child_describe_end() */

    atomic_bool stopped; /* by child_stop(), or with the whole service */
    bool started, reported;
    struct keeper_report report; /* the last, if `reported` */
};

/* `job` sets the job's variables and `argument` replaces {}; each may be NULL. */
errand_status child_start(struct child *child, const errand_job *job, const char *argument);
void child_finish(struct child *child);

/* Writes to its input, now or as there is room. The bytes must stay until then. */
void child_send(struct child *child, const char *bytes, size_t size);
/* Of what was given to child_send(). */
size_t child_unread(const struct child *child);

/* Ends its input, and stops it unless it then ends by itself. */
void child_dismiss(struct child *child);

/* SIGTERM now and SIGKILL later, from any thread. Takes a struct child, for errand_job_on_stop().
 */
void child_stop(void *child);

/* Logs a line that it printed on `stream`, which is "stdout" or "stderr". */
void child_log(struct child *child, const char *stream, const char *line, size_t size);

bool child_exited_with(const struct child *child, int code);

/* How it ended or why it did not start, and what it printed. */
char *child_describe_end(const struct child *child);
