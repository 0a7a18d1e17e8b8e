/* Ctrl-Z must not stop a process while it holds a lock that every other process needs. So a thread
 * blocks SIGTSTP for that time, and errand_suspend() waits until no thread holds such a lock. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* The two come in pairs, which may nest. The first may wait for a suspension to end, so between
 * them a thread must take no mutex that others hold while they call it. */
void suspension_defer(void);
void suspension_allow(void);

struct suspension_watch {
    pthread_t thread;
    bool has_thread;
    int signals, end;
};

/* For an application's thread that only waits while errand's threads commit. Until the end, the
 * signal stops the process between commits, unless the application handles or blocks it. */
void suspension_watch_begin(struct suspension_watch *watch);
void suspension_watch_end(struct suspension_watch *watch);
