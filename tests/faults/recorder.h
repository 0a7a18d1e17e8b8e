/* The handler under test, which each kind of handler wraps. It behaves as the payload
 * {"n":SERIAL,"do":"BEHAVIOUR",...} says, and appends a line for each run to ./runs: serial, id,
 * the worker's pid, attempt, start, end and outcome. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SLOW_US = 20000,
    BEAT_US = 50000,
    LINE_SIZE = 128, /* no line crosses a page, which is where SIGKILL can cut a write */
    /* A call outside the worker takes at least this long, which bounds how far it claims ahead. */
    ISOLATED_CALL_US = 1000,
};

struct run {
    const char *payload, *id;
    long worker, attempt;
    bool (*should_stop)(void *context); /* may be NULL */
    void *context;
    bool is_isolated;
    long long start_us;
};

static int runs = -1;

static inline bool open_runs(void) {
    if (runs < 0)
        runs = open("runs", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return runs >= 0;
}

static inline long long steady_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static inline const char *after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    if (!found)
        abort();
    return found + strlen(label);
}

static inline long number_after(const char *text, const char *label) {
    return strtol(after(text, label), NULL, 10);
}

static inline bool is_told(const struct run *run, const char *quoted_behaviour) {
    return strstr(run->payload, quoted_behaviour);
}

/* Whether there is a file NAME-N, for the number that follows `label` in the payload. */
static inline bool is_flagged(const char *name, const struct run *run, const char *label) {
    char path[LINE_SIZE];
    snprintf(path, sizeof path, "%s-%ld", name, number_after(run->payload, label));
    return access(path, F_OK) == 0;
}

static inline void record(const struct run *run, const char *outcome, long long end_us) {
    char line[LINE_SIZE];
    int size = snprintf(line, sizeof line, "%ld %s %ld %ld %lld %lld %s",
                        number_after(run->payload, "{\"n\":"), run->id, run->worker, run->attempt,
                        run->start_us, end_us, outcome);
    memset(line + size, ' ', sizeof line - size);
    line[sizeof line - 1] = '\n';
    if (write(runs, line, sizeof line) != sizeof line)
        abort();
}

/* Leaves a line every so often, so that a run which is cut short shows how far it got. The time is
 * read before the question, so no line is dated after the run was told to stop. */
static inline bool last_until(const struct run *run, long long until_us) {
    for (long long now_us; (now_us = steady_us()) < until_us; usleep(BEAT_US)) {
        if (run->should_stop && run->should_stop(run->context))
            return false;
        record(run, "running", now_us);
    }
    return true;
}

/* Returns whether the job succeeded. */
static inline bool behave(const struct run *run) {
    if (is_told(run, "\"slow\""))
        usleep(SLOW_US);
    bool hangs = is_told(run, "\"hang\"") && run->attempt == 1;
    if (hangs)
        last_until(run, LLONG_MAX);
    if (strstr(run->payload, "\"ms\":") &&
        !last_until(run, run->start_us + 1000LL * number_after(run->payload, "\"ms\":")))
        return false;
    if (hangs && run->is_isolated) /* the worker has hung up, and may be running the job again */
        return false;
    bool fails = hangs || (is_told(run, "\"flaky\"") && run->attempt == 1) ||
                 (is_told(run, "\"needy\"") && is_flagged("outage", run, "\"of\":"));
    record(run, fails ? "retry" : "done", steady_us());
    return !fails;
}

static inline bool behave_in_isolation(struct run run) {
    run.is_isolated = true;
    run.start_us = steady_us();
    usleep(ISOLATED_CALL_US);
    return behave(&run);
}
